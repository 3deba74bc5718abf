/* viewer/probe.h: ask the user's terminal about itself, so that kaval can answer for it. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/screen/facts.h"

struct probe {
	struct facts facts;
	unsigned cursor_row; /* from 0 */
	unsigned unanswered; /* rounds of questions */
	bool kitty_answered, cursor_asked;
};

/* Append a round of questions. It ends with one that every terminal answers. */
void probe_ask(struct probe *p, bool with_cursor, struct buf *out);
/* Whether this sequence from the terminal answers one of them, and so must not be typed. */
bool probe_take(struct probe *p, struct bytes sequence);
