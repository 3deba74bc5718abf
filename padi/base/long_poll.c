#include "padi/base/long_poll.h"

#include "proto/lib/loop.h"

struct waiting_call {
	TAILQ_ENTRY(waiting_call) entry;
	struct long_poll *list;
	struct call *call;
	struct timer timer;
};

static void on_due(void *context)
{
	AUTO(freep) struct waiting_call *w = context;

	TAILQ_REMOVE(&w->list->calls, w, entry);
	timer_free(&w->timer);
	w->call->abandoned = NULL;
	w->list->answer(w->list->context, w->call);
}

static void on_abandoned(struct call *call)
{
	on_due(call->data);
}

void long_poll_init(struct long_poll *list, long_poll_answer *answer, void *context)
{
	*list = (struct long_poll){ .answer = answer, .context = context };
	TAILQ_INIT(&list->calls);
}

void long_poll_add(struct long_poll *list, struct call *call)
{
	struct waiting_call *w = xcalloc(1, sizeof *w);

	*w = (struct waiting_call){ .list = list, .call = call };
	call->data = w;
	call->abandoned = on_abandoned;
	timer_init(&w->timer, on_due, w);
	if (value_get(call->args, "timeoutMs"))
		timer_start(&w->timer, value_int(call->args, "timeoutMs", 0));
	TAILQ_INSERT_TAIL(&list->calls, w, entry);
}

void long_poll_wake(struct long_poll *list, const char *argument, int64_t version)
{
	struct waiting_call *w;

	TAILQ_FOREACH(w, &list->calls, entry)
		if (value_int(w->call->args, argument, -1) != version)
			timer_start(&w->timer, 0);
}
