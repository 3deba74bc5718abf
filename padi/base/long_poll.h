/* long_poll.h: calls that wait for one thing to change. Each is answered once: when the owner
 * reports a change, when the call's timeoutMs is up, or when its client leaves. */
#pragma once
#include "proto/verbs/server.h"

/* Must answer the call, which has already left the list. */
typedef void long_poll_answer(void *context, struct call *call);

/* Embedded in its owner, which may be freed only while no call waits. */
struct long_poll {
	TAILQ_HEAD(, waiting_call) calls;
	long_poll_answer *answer;
	void *context;
};

void long_poll_init(struct long_poll *list, long_poll_answer *answer, void *context);
/* The call must still have its client. */
void long_poll_add(struct long_poll *list, struct call *call);
/* Answer, on the loop's next turn, each call whose argument of that name differs from version. */
void long_poll_wake(struct long_poll *list, const char *argument, int64_t version);

static inline bool long_poll_is_empty(const struct long_poll *list)
{
	return TAILQ_EMPTY(&list->calls);
}
