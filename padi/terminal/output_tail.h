/* output_tail.h: the end of a terminal's output: as it stands on the screen, and as it arrives. */
#pragma once
#include "padi/terminal/terminal.h"
#include "proto/store/reader.h"

/* What a tool's result has of a screen or an output, unless its caller allows more. */
enum { TAIL_TOOL_BYTES = 48 * KIB };

/* Append the last lines, as `snapshot --tail` has them, with no newline at the end. Returns 0 or a
 * negative errno. */
int tail_read(const struct store *store, size_t lines, struct buf *out);
/* The same for a terminal that has no store. done may move from *text, which is NULL on failure. */
typedef void tail_loaded(void *context, struct buf *text);
void tail_load(const struct terminal *t, size_t lines, tail_loaded *done, void *context);

/* Have the terminal's listeners called when there is output past that offset. */
void tail_await(struct terminal *t, uint64_t offset);
