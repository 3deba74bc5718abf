/* attention.h: whether a terminal needs a person, and why. Every interface reads this one answer.
 *
 * A question, and a rate limit that the agent is waiting out, last as long as their cause. The
 * other reasons last until someone has seen them, or until the next turn begins. They are seen when
 * a person types in the terminal, or when a client sets its `seenAt`. */
#pragma once
#include "padi/turns/tracker.h"

/* k may be NULL. The detail is borrowed until the event loop's next turn. */
struct attention attention_of(const struct tracker *k);
const char *attention_reason_name(enum attention_reason reason);
/* Add `attention` to the open map, unless there is none. */
void attention_describe(struct attention attention, struct pack *out);
/* Whether something has gone wrong that nobody has seen. */
bool attention_has_unseen_trouble(const struct tracker *k);

/* detail may be NULL, and is cut to a line. */
void attention_raise(struct tracker *k, enum attention_reason reason, int64_t since,
                     const char *detail);
/* The last turn is done. Its detail is the start of its reply, unless [history] save is off: the
 * events of watches have the detail, and are stored. Until that is known, the finish is pending. */
void attention_raise_finish(struct tracker *k, int64_t since);
bool attention_is_pending(const struct tracker *k);
void attention_clear(struct tracker *k);
/* Someone is waking the terminal. A crash counts as seen, even one that is still being judged. */
void attention_note_wake(struct tracker *k);
/* Call it on each update. */
void attention_update(struct tracker *k);
