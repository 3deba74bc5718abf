#include "padi/verbs/turn_wait.h"

#include "padi/base/disk.h"
#include "padi/connections/kaval.h"
#include "padi/terminal/observe.h"
#include "proto/lib/clock.h"

enum { WAIT_MS = 5000, POLL_MS = 5 };

struct held_call {
	struct call *call;
	turn_waited *then;
	bool needs_turns;
	int64_t deadline_ms;
	struct timer timer;
};

static bool must_wait(const struct held_call *h, struct terminal *t)
{
	terminal_observe(t);
	const struct tracker *k = turns_update(t);

	return agent_watch_is_pending(terminal_observed(t)->agent) || turns_is_losing_agent(k) ||
	       (h->needs_turns && turns_is_catching_up(k));
}

static void poll_turns(void *context)
{
	struct held_call *h = context;
	struct terminal *t = call_terminal(h->call);

	if (t && must_wait(h, t) && clock_now_ms() < h->deadline_ms) {
		timer_start(&h->timer, POLL_MS);
		return;
	}
	if (t)
		h->then(h->call, t);
	timer_free(&h->timer);
	free(h);
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	poll_turns(context);
}

static void hold(struct call *call, turn_waited *then, bool needs_turns)
{
	const struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct held_call *h = xcalloc(1, sizeof *h);

	*h = (struct held_call){ call, then, needs_turns, clock_now_ms() + WAIT_MS,
		                 .timer = { .fn = poll_turns, .context = h } };
	if (terminal_is_active(t))
		kaval_sync(terminal_id(t), on_synced, h);
	else
		poll_turns(h);
}

void turn_wait(struct call *call, turn_waited *then)
{
	hold(call, then, true);
}

void turn_wait_for_agent(struct call *call, turn_waited *then)
{
	hold(call, then, false);
}

static void on_disk_idle(void *context, const struct error *err UNUSED)
{
	AUTO(freep) struct held_call *h = context;

	turn_wait_for_save(h->call, h->then);
}

void turn_wait_for_save(struct call *call, turn_waited *then)
{
	struct terminal *t = call_terminal(call);
	struct tracker *k = tracker_of(t);

	if (k)
		tracker_save(k);
	if (k && k->is_saving) {
		struct held_call *h = xcalloc(1, sizeof *h);

		*h = (struct held_call){ .call = call, .then = then };
		disk_after(on_disk_idle, h);
	} else if (t) {
		then(call, t);
	}
}
