/* probe.h: query the user's terminal for its colours and features, so that kaval can answer a
 * program's queries in its place. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/screen/viewer_tty_facts.h"

struct probe {
	struct facts facts;
	unsigned cursor_row; /* from 0 */
	unsigned unanswered; /* rounds of queries */
	char name[64];       /* by XTVERSION; empty if it has given none */
	unsigned cursors_asked;
	bool has_answered, kitty_answered;
};

/* Append a round of queries. The last is one that every terminal answers. */
void probe_ask(struct probe *p, bool with_cursor, struct buf *out);
/* A round without the colours and features. */
void probe_ask_briefly(struct probe *p, bool with_cursor, struct buf *out);
/* Whether the terminal has said that its background is light. */
bool probe_is_light(const struct probe *p);
/* Whether this sequence from the terminal is a reply to a query, and so must not be typed. */
bool probe_take(struct probe *p, struct bytes sequence);
