/* stream_connect.h: the part of a stream (stream.h) that attaches, and tries again. */
#pragma once
#include "clients/cli/viewer/stream.h"

void stream_connect_check(struct stream *s);
void stream_connect_attach(struct stream *s);
/* An open stream needs attaching again. */
void stream_connect_again(struct stream *s);
/* The attach was refused, or its connection failed. */
void stream_connect_failed(struct stream *s, const struct error *err);
/* For a stream that is neither OPEN nor at its end. */
void stream_connect_step(struct stream *s);
int64_t stream_connect_due_ms(const struct stream *s);

/* text may be NULL. */
void stream_set_wait_text(struct stream *s, const char *text);
/* If a check for hangs is due, run it, and make the cause of the wait the wait_text. */
void stream_check_for_hang(struct stream *s);
/* Whether the window may itself be a kolu terminal. */
bool stream_is_nested(const struct stream *s);
