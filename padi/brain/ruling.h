/* brain/ruling.h: what the committee's answers come to. Plain functions: no prompt has a say here.
 */
#pragma once
#include "proto/advice/answer.h"

/* What a later yes over the same screen does not erase. These values are stored. */
enum doubt { DOUBT_DISSENT = 1, DOUBT_HIGH_RISK = 2 };

struct ruling {
	unsigned doubts; /* enum doubt, now or earlier */
	struct answer answers[ROLES];
	struct answer advice; /* always valid; its risk is the highest that any gave */
	bool quorum, needs_human;
	bool lenses_differ, dissent; /* this time; now or earlier */
	bool is_unanimous;           /* all four answered, and alike */
	bool is_barred; /* by the never-send list or a credential prompt; then it advises nothing */
};

/* Fill in the rest from v->answers, and from the doubts that v has already. */
void ruling_reach(struct ruling *v, bool has_draft);
void ruling_bar(struct ruling *v, const char *format, ...) PRINTF(2, 3);

/* Whether to ask again later. */
bool ruling_is_held(const struct ruling *v);
/* Whether an armed gate may send it. */
bool ruling_is_routine(const struct ruling *v);
bool ruling_pages(const struct ruling *v);
/* As "graded medium, needs human". The caller frees. */
char *ruling_grade(const struct ruling *v);
