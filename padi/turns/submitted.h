/* submitted.h: match the prompts that kolu submits with the turns that they begin.
 *
 * A prompt is noted, and saved, before its Enter. A turn claims the one whose text it has, or else
 * the one whose Enter was the last to be pressed: an agent may rewrite a prompt. One that begins no
 * turn, such as /clear, is forgotten after a while. */
#pragma once
#include "padi/turns/tracker.h"

/* By its sender's token; NULL if there is none. */
struct submitted_prompt *submitted_find(const struct tracker *k, int64_t token);
void submitted_add(struct tracker *k, int64_t token, struct bytes text);
/* Look for the receipts of their Enters, and forget those that have come to nothing. */
void submitted_update(struct tracker *k);
/* Whether a queued prompt has just been submitted, and its turn has yet to show. */
bool submitted_awaits_turn(const struct tracker *k);

/* The prompt that has begun a turn, or NULL. text is the turn's own, and NULL if it has none. */
struct submitted_prompt *submitted_match(const struct tracker *k, const char *text,
                                         int64_t started_at);
/* Make it that turn's, which also takes it off the queue. Frees the prompt. */
void submitted_claim(struct tracker *k, struct submitted_prompt *prompt, struct recent_turn *turn);
