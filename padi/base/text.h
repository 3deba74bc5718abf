/* text.h: string helpers that only padi needs. The common ones are in proto/lib. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

/* Free *field and set it to a copy of text. Either may be NULL. Returns whether they differed. */
bool text_set(char **field, const char *text);
/* Copy untrusted text into a fixed-size array, as one printable line. Control characters become
 * spaces, both ends are trimmed, and no character is cut in two. */
void text_set_line(char *out, size_t size, struct bytes text);
#define TEXT_SET_LINE(array, text) text_set_line(array, sizeof(array), bytes_of(text))
/* The same for a text that a person is to judge, such as a command. Its line breaks show as a sign,
 * and if it is too long its middle is replaced by another. */
void text_set_question(char *out, size_t size, struct bytes text);

/* What follows prefix in text; NULL if text is NULL or starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* Whether text contains a word of a space-separated list, ignoring case. */
bool text_has_any(const char *text, const char *list);
/* The part of path below directory, without a leading slash: "" if equal, NULL if outside. */
const char *path_below(const char *path, const char *directory);

/* Keep at most the last max bytes, from the start of a character. Returns whether any were cut. */
bool buf_keep_tail(struct buf *text, size_t max);
