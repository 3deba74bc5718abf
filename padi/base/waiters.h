/* waiters.h: calls that wait for one thing to change. Each is answered once: when the owner reports
 * a change, when the call's timeoutMs is up, or when its client leaves. */
#pragma once
#include "proto/verbs/server.h"

/* Must answer the call, which has already left the list. */
typedef void waiters_answer(void *context, struct call *call);

/* Embedded in its owner, which may be freed only while no call waits. */
struct waiters {
	TAILQ_HEAD(, waiting_call) calls;
	waiters_answer *answer;
	void *context;
};

void waiters_init(struct waiters *list, waiters_answer *answer, void *context);
/* The call must still have its client. */
void waiters_add(struct waiters *list, struct call *call);
/* Answer, on the loop's next turn, each call whose argument of that name differs from version. */
void waiters_wake(struct waiters *list, const char *argument, int64_t version);

static inline bool waiters_are_none(const struct waiters *list)
{
	return TAILQ_EMPTY(&list->calls);
}
