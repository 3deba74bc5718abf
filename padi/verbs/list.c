/* terminals_list and terminals_get, which give Records. */
#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/terminal/observe.h"
#include "padi/turns/attention.h"
#include "padi/turns/outdated.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

/* A listing waits for PENDING_MS at most for sensors that are still reading. */
enum { PENDING_MS = 300, POLL_MS = 2, SHORT_TEXT_SIZE = 60, PROGRAM_AGE_MS = 2000 };

struct list_request {
	struct call *call;
	int64_t deadline_ms;
	struct timer timer;
};

static bool is_behind(const struct terminal *t)
{
	return terminal_is_active(t) && terminal_store(t) && store_is_behind(terminal_store(t));
}

static bool is_wanted(const struct terminal *t, const struct call *call)
{
	return value_bool(call->args, "all") ? terminal_state(t) != LIFE_STARTING
	                                     : terminal_is_listed(t);
}

/* The little that a supervisor needs to choose a terminal. */
static void describe_short(const struct terminal *t, struct pack *out)
{
	const struct record *r = terminal_record(t);
	const struct observed *o = terminal_observed(t);
	const struct agent *a = terminal_agent(t);
	const char *directory = o->directory ? o->directory : r->saved.directory;
	struct attention attention = attention_of(tracker_of(t));
	char place[SHORT_TEXT_SIZE];

	pack_str(out, "id", r->id);
	if (r->name)
		pack_str(out, "name", r->name);
	pack_str(out, "state", a ? phase_name(agent_phase(a)) : record_state_name(r));
	if (a || (terminal_is_active(t) && *o->foreground))
		pack_str(out, a ? "agent" : "foreground", a ? a->kind : o->foreground);
	if (attention.reason)
		pack_str(out, "attention", attention_reason_name(attention.reason));
	TEXT_SET_LINE(place, directory ? basename(directory) : "");
	pack_str(out, "dir", place);
}

static bool is_pending(struct terminal *t)
{
	return observed_is_pending(terminal_observed(t)) || turns_is_catching_up(turns_update(t)) ||
	       outdated_is_pending(tracker_of(t));
}

static void reply_when_known(void *context)
{
	struct list_request *l = context;
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (is_pending(t) && clock_now_ms() < l->deadline_ms) {
			timer_start(&l->timer, POLL_MS);
			return;
		}
	}
	pack_list(&out, "terminals");
	TERMINAL_FOREACH(t) {
		if (!is_wanted(t, l->call))
			continue;
		pack_map(&out, NULL);
		(value_bool(l->call->args, "short") ? describe_short : terminal_describe)(t, &out);
		pack_end(&out);
	}
	call_reply(l->call, &out);
	timer_free(&l->timer);
	free(l);
}

static void observe_all(void *context, struct kaval_answer *answer UNUSED)
{
	struct list_request *l = xcalloc(1, sizeof *l);
	struct terminal *t;

	*l = (struct list_request){ .call = context, .deadline_ms = clock_now_ms() + PENDING_MS };
	timer_init(&l->timer, reply_when_known, l);
	TERMINAL_FOREACH(t) {
		if (!is_wanted(t, l->call))
			continue;
		terminal_observe(t);
		outdated_recheck(tracker_of(t), PROGRAM_AGE_MS);
	}
	if (value_bool(l->call->args, "brief"))
		reply_when_known(l);
	else
		port_watch_refresh(reply_when_known, l);
}

void verb_list(struct call *call)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (is_behind(t))
			break;
	if (t)
		kaval_sync(NULL, observe_all, call);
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
	turns_update(t);
	terminal_describe(t, &out);
	call_reply(call, &out);
}
