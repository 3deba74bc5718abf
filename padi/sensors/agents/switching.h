/* sensors/agents/switching.h: whether an agent has gone to another conversation without a prompt,
 * as by /fork, /resume or /new. pairing.h drives it, with the conversations that have had no prompt
 * since. The present conversation stays unless another fits the terminal better. */
#pragma once
#include "padi/sensors/agents/reading.h"

struct switching {
	const struct reading *reading; /* NULL if no switch can have happened */
	const struct buf *screen;      /* as excerpt_letters gives it */
	bool present_is_shown, saw_new, is_tied;
	struct transcript best;
	unsigned points;
};

/* Borrows *screen. */
void switching_open(struct switching *s, const struct reading *r, const struct buf *screen);
/* Whether a conversation with that time of opening and name ("" if unknown) is worth reading. */
bool switching_admits(const struct switching *s, int64_t opened_at, const char *name);
/* Whether it is for this module to judge, and not for the evidence of a turn. */
bool switching_covers(const struct switching *s, const struct transcript *candidate);
/* May take *candidate, which leaves it empty. */
void switching_offer(struct switching *s, struct transcript *candidate, bool is_elsewhere);
/* Some process began a conversation at that time, and it has had no prompt. */
void switching_offer_new(struct switching *s, int64_t opened_at);

enum switch_outcome { SWITCH_NONE, SWITCH_TO_BEST, SWITCH_TO_NEW };
/* The caller frees s->best. */
enum switch_outcome switching_outcome(const struct switching *s);
