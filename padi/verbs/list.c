/* The verbs that describe terminals. */
#include "padi/link/kaval.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

/* A listing waits this long for readings that are under way. */
enum { PENDING_MS = 300, LOOK_MS = 2 };

struct listing {
	struct call *call;
	int64_t deadline_ms;
	struct timer timer;
};

static bool is_behind(const struct terminal *t)
{
	return t->record.life.state == LIFE_ACTIVE && t->store && store_is_behind(t->store);
}

static bool is_wanted(const struct terminal *t, const struct call *call)
{
	return value_bool(call->args, "all") ? t->record.life.state != LIFE_STARTING
	                                     : terminal_is_listed(t);
}

static bool is_pending(const struct terminal *t)
{
	return git_watch_is_pending(t->observed.git) || agent_watch_is_pending(t->observed.agent);
}

static void reply_when_known(void *context)
{
	struct listing *l = context;
	AUTO(pack_free) struct pack out = { 0 };
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (is_pending(t) && clock_now_ms() < l->deadline_ms) {
			timer_start(&l->timer, LOOK_MS);
			return;
		}
	}
	pack_list(&out, "terminals");
	TAILQ_FOREACH(t, &terminals, entry) {
		if (!is_wanted(t, l->call))
			continue;
		pack_map(&out, NULL);
		terminal_describe(t, &out);
		pack_end(&out);
	}
	call_reply(l->call, &out);
	timer_free(&l->timer);
	free(l);
}

static void observe_all(void *context, struct kaval_answer *answer UNUSED)
{
	struct listing *l = xcalloc(1, sizeof *l);
	struct terminal *t;

	*l = (struct listing){ .call = context, .deadline_ms = clock_now_ms() + PENDING_MS };
	timer_init(&l->timer, reply_when_known, l);
	TAILQ_FOREACH(t, &terminals, entry)
		if (is_wanted(t, l->call))
			terminal_observe(t);
	if (value_bool(l->call->args, "brief"))
		reply_when_known(l);
	else
		ports_refresh(reply_when_known, l);
}

void verb_list(struct call *call)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (is_behind(t))
			break;
	if (t)
		kaval_call_on(VERB_PTY_SYNC, NULL, SYNC_MS, observe_all, call);
	else
		observe_all(call, NULL);
}

/* Waits and viewers start with this, so it does not wait for kaval. The title may lag a moment. */
void verb_get(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t = call_terminal(call);

	if (!t)
		return;
	terminal_observe(t);
	terminal_describe(t, &out);
	call_reply(call, &out);
}
