/* viewer/stream.h: carry bytes between a window and a terminal in kaval. When kaval is replaced it
 * resumes where it was, with no output repeated and each key typed once. */
#pragma once
#include "clients/cli/viewer/viewer.h"
#include "clients/cli/viewer/window.h"

struct stream {
	const struct view *view;
	struct window *window;
	struct link link;
	struct buf outbox;

	bool attached_once, takes_size, shows_help;
	bool shows_note; /* the window shows a note of ours about waiting */
	int64_t offset;  /* of the output that we have; -1 if only a repaint will do */
	int64_t lines;

	/* window->typed holds the input from byte number confirmed on. */
	int64_t token, began_ms;
	int64_t confirmed;
	size_t sent;
	int64_t unheard_since_ms; /* when we sent keys that nothing has followed; else 0 */
	bool has_pinged;
	struct stall stall; /* once it has */

	enum { STREAM_OPEN, STREAM_BROKEN, STREAM_DETACHED, STREAM_EXITED } state;
	struct ending ending; /* once exited */
};

void stream_init(struct stream *s, struct endpoint *endpoint, struct window *window,
                 const struct view *view);
void stream_free(struct stream *s);

/* Takes fd, a new connection to kaval. */
int stream_attach(struct stream *s, int fd, struct error *err);
/* Until the state is no longer STREAM_OPEN. The window's end counts as detaching. If keys
 * are sent and kaval gives no sign of life, link.on_wait is told. */
void stream_run(struct stream *s);
/* Step the stall, and if it was due, tell link.on_wait the cause. */
void stream_report_stall(struct stream *s, struct stall *stall);
