#include "padi/base/waiters.h"

#include "proto/lib/loop.h"

struct waiter {
	TAILQ_ENTRY(waiter) entry;
	struct waiters *among;
	struct call *call;
	struct timer timer;
};

static void on_due(void *context)
{
	AUTO(freep) struct waiter *w = context;

	TAILQ_REMOVE(&w->among->all, w, entry);
	timer_free(&w->timer);
	w->call->abandoned = NULL;
	w->among->answer(w->among->context, w->call);
}

static void on_abandoned(struct call *call)
{
	on_due(call->data);
}

void waiters_init(struct waiters *ws, waiters_answer *answer, void *context)
{
	*ws = (struct waiters){ .answer = answer, .context = context };
	TAILQ_INIT(&ws->all);
}

void waiters_add(struct waiters *ws, struct call *call)
{
	struct waiter *w = xcalloc(1, sizeof *w);

	*w = (struct waiter){ .among = ws, .call = call };
	call->data = w;
	call->abandoned = on_abandoned;
	timer_init(&w->timer, on_due, w);
	if (value_get(call->args, "timeoutMs"))
		timer_start(&w->timer, value_int(call->args, "timeoutMs", 0));
	TAILQ_INSERT_TAIL(&ws->all, w, entry);
}

void waiters_wake(struct waiters *ws, const char *argument, int64_t version)
{
	struct waiter *w;

	TAILQ_FOREACH(w, &ws->all, entry)
		if (value_int(w->call->args, argument, -1) != version)
			timer_start(&w->timer, 0);
}
