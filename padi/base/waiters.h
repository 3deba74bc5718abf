/* base/waiters.h: calls that wait for one thing to change. Each is answered once: when its owner
 * says so, when its timeoutMs is up, or when its client leaves. */
#pragma once
#include "proto/verbs/server.h"

/* It must answer the call, which is no longer among the waiters. */
typedef void waiters_answer(void *context, struct call *call);

/* Embedded in its owner, which may be freed only while it is empty. */
struct waiters {
	TAILQ_HEAD(, waiter) all;
	waiters_answer *answer;
	void *context;
};

void waiters_init(struct waiters *ws, waiters_answer *answer, void *context);
/* The call must still have its client. */
void waiters_add(struct waiters *ws, struct call *call);
/* Answer, on the loop's next turn, those whose argument by that name is not version. */
void waiters_wake(struct waiters *ws, const char *argument, int64_t version);

static inline bool waiters_are_none(const struct waiters *ws)
{
	return TAILQ_EMPTY(&ws->all);
}
