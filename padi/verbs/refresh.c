/* agent_refresh: read the programs of the chosen agents again, refresh those that are outdated, and
 * answer when each is done or the time is up. */
#include "padi/turns/refresh.h"

#include "padi/connections/kaval.h"
#include "padi/input/input_snapshot.h"
#include "padi/terminal/observe.h"
#include "padi/turns/outdated.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"

enum { POLL_MS = 5, READING_MS = 5000, ANCESTORS_MAX = 64 };

struct target {
	char id[ID_SIZE];
	char *name, *kind; /* each may be NULL */
	struct refresh_request request;
};

struct refresh_call {
	struct call *call;
	int64_t began_ms;
	bool is_started; /* the targets have been looked at */
	struct timer timer;
	struct pack out;
	size_t count;
	struct target targets[];
};

static void describe_target(const struct target *target, struct pack *out)
{
	pack_str(out, "id", target->id);
	if (target->name)
		pack_str(out, "name", target->name);
	pack_str(out, "agent", target->kind);
}

/* Leaves the map open. */
static void begin_result(struct refresh_call *c, const struct target *target, const char *result)
{
	pack_map(&c->out, NULL);
	describe_target(target, &c->out);
	pack_str(&c->out, "result", result);
}

static void add_result(struct refresh_call *c, const struct target *target, const char *result,
                       const char *reason)
{
	begin_result(c, target, result);
	if (reason)
		pack_str(&c->out, "reason", reason);
	pack_end(&c->out);
}

static struct target *target_of(struct refresh_request *request)
{
	return (struct target *)((char *)request - offsetof(struct target, request));
}

static void on_waiting(struct refresh_request *request)
{
	const struct refresh_call *c = request->context;
	AUTO(pack_free) struct pack params = { 0 };

	describe_target(target_of(request), &params);
	pack_str(&params, "waitsFor", agent_idle_name(request->waits_for));
	if (c->call->client && value_bool(c->call->args, "progress"))
		peer_notify(c->call->client->peer, "waiting", &params, -1);
}

static void on_done(struct refresh_request *request, const struct refresh_result *result)
{
	struct refresh_call *c = request->context;

	begin_result(c, target_of(request),
	             (const char *[]){ "refreshed", "refused", "failed" }[result->outcome]);
	if (result->reason)
		pack_str(&c->out, "reason", result->reason);
	if (result->unsent.len)
		pack_text(&c->out, "unsent", result->unsent);
	if (result->lost_variables->count)
		pack_strv(&c->out, "lostVariables", result->lost_variables);
	pack_end(&c->out);
	timer_start(&c->timer, 0);
}

/* Whether the agent itself has run `kolu refresh`. Its turn would not end until that returns. */
static bool is_caller(const struct call *call, const struct agent *a)
{
	struct process_stat stat;
	pid_t pid = call->client ? call->client->pid : 0;

	for (int i = 0; i < ANCESTORS_MAX && pid > 1 && pid != a->process.pid; i++)
		pid = process_stat(pid, &stat) == 0 ? stat.parent : 0;
	return pid == a->process.pid;
}

static void start_target(struct refresh_call *c, struct target *target)
{
	struct terminal *t = terminal_find(target->id);
	const struct agent *a = terminal_agent(t);
	value *args = c->call->args;
	bool is_named = value_count(value_get(args, "ids"));
	bool is_restarting = terminal_is_restarting(t),
	     is_marked = outdated_is_marked(tracker_of(t));

	target->name = t ? xstrdup(terminal_record(t)->name) : NULL;
	target->kind = xstrdup(a ? a->kind : is_restarting ? terminal_record(t)->agent.kind : NULL);
	if (!a && !is_restarting) {
		if (is_named)
			add_result(c, target, "refused",
			           terminal_is_active(t) ? "no agent runs in its foreground"
			                                 : "its terminal is not running");
	} else if (!is_restarting && !is_marked && value_get(args, "retryAfterMs") &&
	           a->started_at > epoch_ms_of(c->began_ms)) {
		add_result(c, target, "refreshed", NULL); /* by an earlier try of this call */
	} else if (!is_restarting && !is_marked && !value_bool(args, "force")) {
		add_result(c, target, "current", NULL);
	} else if (a && is_caller(c->call, a)) {
		add_result(c, target, "refused", "this command is a part of its turn");
	} else {
		target->request = (struct refresh_request){
			.caller_pid = c->call->client ? c->call->client->pid : 0,
			.waits = on_waiting,
			.done = on_done,
			.context = c,
		};
		refresh_add(t, &target->request);
	}
}

static bool is_being_read(const struct refresh_call *c)
{
	bool is_pending = false;

	for (size_t i = 0; i < c->count; i++) {
		struct terminal *t = terminal_find(c->targets[i].id);

		if (!terminal_is_active(t))
			continue;
		terminal_observe(t);
		is_pending |= outdated_is_pending(turns_update(t)) || !terminal_store(t) ||
		              agent_watch_is_pending(terminal_observed(t)->agent);
	}
	return is_pending;
}

/* Returns how many refreshes are still waited for. */
static size_t withdraw_late(struct refresh_call *c, bool is_late)
{
	size_t open = 0;

	for (struct target *target = c->targets; target < c->targets + c->count; target++) {
		if ((is_late || !c->call->client) &&
		    refresh_withdraw(&target->request, !c->call->client)) {
			begin_result(c, target, "timeout");
			pack_str(&c->out, "waitsFor",
			         agent_idle_name(MAX(target->request.waits_for, IDLE_SETTLING)));
			pack_end(&c->out);
		}
		open += target->request.refresh != NULL;
	}
	return open;
}

static void step(void *context)
{
	struct refresh_call *c = context;
	int64_t timeout_ms = value_int(c->call->args, "timeoutMs", 0);
	int64_t left_ms = c->began_ms + timeout_ms - clock_now_ms();

	if (!c->is_started && is_being_read(c) &&
	    clock_now_ms() - c->began_ms - value_int(c->call->args, "retryAfterMs", 0) <
	            READING_MS) {
		timer_start(&c->timer, POLL_MS);
		return;
	}
	for (size_t i = 0; i < c->count && !c->is_started; i++)
		start_target(c, &c->targets[i]);
	bool is_late = c->is_started && timeout_ms && left_ms <= 0;

	c->is_started = true;
	if (withdraw_late(c, is_late)) {
		/* A restart that has begun may yet go back to waiting. */
		if (timeout_ms)
			timer_start(&c->timer, MAX(left_ms, 10 * POLL_MS));
		return;
	}
	call_reply(c->call, &c->out);
	for (size_t i = 0; i < c->count; i++) {
		free(c->targets[i].name);
		free(c->targets[i].kind);
	}
	pack_free(&c->out);
	timer_free(&c->timer);
	free(c);
}

static void on_abandoned(struct call *call)
{
	timer_start(&((struct refresh_call *)call->data)->timer, 0);
}

static int list_ids(value *named, struct strv *out, struct error *err)
{
	const struct terminal *t;

	for (size_t i = 0; i < value_count(named); i++) {
		if (!(t = terminal_resolve(value_bytes(value_at(named, i), NULL), err)))
			return -1;
		strv_add_once(out, terminal_id(t));
	}
	TERMINAL_FOREACH(t)
		if (!value_count(named) && (terminal_is_active(t) || terminal_is_restarting(t)))
			strv_add(out, terminal_id(t));
	return 0;
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	AUTO(strv_free) struct strv ids = { 0 };
	struct error err;

	if (list_ids(value_get(call->args, "ids"), &ids, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct refresh_call *c = xcalloc(1, sizeof *c + ids.count * sizeof *c->targets);

	c->call = call;
	c->began_ms = clock_now_ms() - value_int(call->args, "retryAfterMs", 0);
	for (; c->count < ids.count; c->count++) {
		id_copy(c->targets[c->count].id, ids.items[c->count]);
		outdated_recheck(tracker_of(terminal_find(ids.items[c->count])), 0);
	}
	pack_list(&c->out, "agents");
	call->data = c;
	call->abandoned = on_abandoned;
	timer_init(&c->timer, step, c);
	timer_start(&c->timer, 0);
}

void verb_refresh(struct call *call)
{
	kaval_sync(NULL, on_synced, call);
}
