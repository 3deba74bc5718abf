/* pager.h: page through a terminal's history, its agent's conversation or its diff, and search
 * them.
 *
 * The last two are loaded whole. A history can be far too large for that, so only the lines near
 * the screen are, and padi does the searching. */
#pragma once
#include "clients/cli/fleet/fleet.h"
#include "clients/cli/views/page_lines.h"
#include "clients/cli/views/text_field.h"

enum pager_subject {
	PAGER_HISTORY,
	PAGER_CONVERSATION, /* the history takes its place if there has been no turn */
	PAGER_DIFF,
};

struct pager {
	struct place place;
	char *title;
	enum pager_subject subject;
	struct page_lines lines;
	char *message; /* for the last row, until the next key; may be NULL */
	bool needs_drawing;

	/* The call that is under way. */
	enum {
		LOAD_NOTHING,
		LOAD_WHOLE,
		LOAD_END,
		LOAD_FROM,
		LOAD_OLDER,
		LOAD_NEWER,
		LOAD_MATCH
	} loading;
	int64_t wanted_number; /* of the line to show after LOAD_FROM */
	bool has_older, has_newer, has_gap_before, has_turns;

	struct text_field search; /* as it is typed */
	bool is_typing;
	char *needle; /* never NULL */
	bool searches_back, is_going_back, has_wrapped;
	int64_t match_number; /* of the last match's line; -1 for none */
};

/* Takes title. */
void pager_open(struct pager *p, const struct place *place, char *title, enum pager_subject subject,
                const struct window *w);
void pager_close(struct pager *p);
/* Whether keys should wait: the lines are about to be replaced, or a page up or down would reach
 * past those that have arrived. */
bool pager_is_busy(const struct pager *p);
/* Returns false if the user leaves. */
bool pager_take(struct pager *p, struct key_token token);
void pager_draw(struct pager *p, struct frame *f);
