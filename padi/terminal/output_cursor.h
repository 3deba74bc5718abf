/* output_cursor.h: read a terminal's output in order, on the event loop, however far behind.
 *
 * Output that is still in the store is copied at once. Older output is fetched from the log on
 * another thread, and cursors that are at the same place share the fetched piece. A cursor follows
 * one process: it reads on after that has ended, but not into a wake. */
#pragma once
#include "padi/terminal/terminal.h"

struct output_cursor;

/* fetched is called from the loop when a read that returned CURSOR_FETCHING can go on. It may free
 * the cursor. */
struct output_cursor *output_cursor_new(const struct terminal *t, uint64_t offset, loop_fn *fetched,
                                        void *context);
/* Harmless on NULL. */
void output_cursor_free(struct output_cursor *c);
/* Of the next byte. */
uint64_t output_cursor_offset(const struct output_cursor *c);
/* Whether the store has output past that. */
bool output_cursor_has_more(const struct output_cursor *c);

struct cursor_read {
	enum cursor_state {
		CURSOR_READ,
		CURSOR_AT_END, /* of the output so far, or at `until` */
		CURSOR_FETCHING,
		CURSOR_FAILED,
	} state;
	/* With CURSOR_READ. data is borrowed until the next call, and may be empty after a gap. */
	uint64_t offset;
	struct bytes data;
	bool follows_gap;
	const struct error *failure; /* with CURSOR_FAILED; borrowed */
};
/* Take at most max bytes, and none from the offset `until` on. */
struct cursor_read output_cursor_read(struct output_cursor *c, uint64_t until, size_t max);
