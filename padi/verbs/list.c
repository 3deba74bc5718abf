/* The verbs that describe terminals. */
#include "padi/link/kaval.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"
#include "proto/store/reader.h"

/* A listing waits this long for readings that are under way. */
enum { PENDING_MS = 300, LOOK_MS = 2 };

struct listing {
	struct call *call;
	int64_t deadline_ms;
	struct watch timer;
};

static bool is_behind(const struct member *m)
{
	return m->record.life.state == LIFE_ACTIVE && m->store && store_is_behind(m->store);
}

static bool is_wanted(const struct member *m, const struct call *call)
{
	return value_bool(call->args, "all") ? m->record.life.state != LIFE_STARTING
	                                     : fleet_is_listed(m);
}

static bool is_pending(const struct member *m)
{
	return git_watch_is_pending(m->observed.git) || agent_watch_is_pending(m->observed.agent);
}

static void reply_when_known(void *context)
{
	struct listing *l = context;
	AUTO(pack_free) struct pack out = { 0 };
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry) {
		if (is_pending(m) && clock_now_ms() < l->deadline_ms) {
			timer_start(&l->timer, LOOK_MS);
			return;
		}
	}
	pack_list(&out, "terminals");
	TAILQ_FOREACH(m, &fleet, entry) {
		if (!is_wanted(m, l->call))
			continue;
		pack_map(&out, NULL);
		fleet_describe(m, &out);
		pack_end(&out);
	}
	call_reply(l->call, &out);
	watch_free(&l->timer);
	free(l);
}

static void observe_all(void *context, struct kaval_answer *answer UNUSED)
{
	struct listing *l = xcalloc(1, sizeof *l);
	struct member *m;

	*l = (struct listing){ .call = context, .deadline_ms = clock_now_ms() + PENDING_MS };
	timer_init(&l->timer, reply_when_known, l);
	TAILQ_FOREACH(m, &fleet, entry)
		if (is_wanted(m, l->call))
			fleet_observe(m);
	if (value_bool(l->call->args, "brief"))
		reply_when_known(l);
	else
		ports_refresh(reply_when_known, l);
}

void verb_list(struct call *call)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_behind(m))
			break;
	if (m)
		kaval_call_on(VERB_PTY_SYNC, NULL, SYNC_MS, observe_all, call);
	else
		observe_all(call, NULL);
}

/* Waits and viewers start with this, so it does not wait for kaval. The title may lag a moment. */
void verb_get(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct member *m = call_member(call);

	if (!m)
		return;
	fleet_observe(m);
	fleet_describe(m, &out);
	call_reply(call, &out);
}
