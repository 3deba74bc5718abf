/* The four waits: for silence, a match, an agent's state, and the exit. They share one step
 * function, which runs whenever the terminal changes or a timer is due. It works out when the
 * condition will be met if nothing more happens, and answers once that time has come and kaval has
 * confirmed it. */
#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/input/input_snapshot.h"
#include "padi/sensors/agents/screen_evidence.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/output_tail.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/wait_match.h"
#include "proto/lib/clock.h"

enum { REACTION_MS = 5000 }; /* for an agent to show what an Enter has done */

enum { RESTART_POLL_MS = 20 }; /* while a refresh gives the terminal a new process */

struct wait {
	struct call *call;
	char id[ID_SIZE];
	struct terminal_listener listener;
	bool listening;
	struct timer timer;
	struct kaval_request *sync;
	int64_t began_ms, deadline_ms;
	int64_t quiet_ms;      /* the silence that it needs; 0 for none */
	int64_t quiet_from_ms; /* silence before this does not count */
	uint64_t steady_hash;  /* see find_last_output_ms */
	int64_t steady_ms;
	size_t screen_lines; /* 0 for no screen */
	struct exit_info exit_info;
	unsigned phases;
	struct match_wait *match;
	pid_t root_pid;               /* of the terminal when that began */
	struct match_outcome matched; /* at the last step */
	/* Once the terminal has ended, its output may still be being searched. */
	enum { TERMINAL_ACTIVE, TERMINAL_LOADING, TERMINAL_ENDED } terminal;
	bool is_late; /* the deadline passed while the terminal was active */
	bool has_last_screen;
	struct buf last_screen;
};

static void stop_stepping(struct wait *w)
{
	kaval_cancel(w->sync);
	w->sync = NULL;
	if (w->listening)
		terminal_unlisten(&w->listener);
	w->listening = false;
	timer_stop(&w->timer);
}

/* Returns its call. */
static struct call *wait_free(struct wait *w)
{
	struct call *call = w->call;

	stop_stepping(w);
	call->abandoned = NULL;
	match_wait_free(w->match);
	buf_free(&w->last_screen);
	timer_free(&w->timer);
	free(w);
	return call;
}

static struct pack begin_answer(const struct wait *w, const char *result)
{
	struct pack out = { 0 };

	pack_str(&out, "id", w->id);
	pack_str(&out, "result", result);
	if (w->matched.lost)
		pack_bool(&out, "outputLost", true);
	return out;
}

static void answer_unmet(struct wait *w, const char *result)
{
	AUTO(pack_free) struct pack out = begin_answer(w, result);

	pack_int(&out, "elapsedMs", clock_now_ms() - w->began_ms);
	call_reply(wait_free(w), &out);
}

static void answer_met(struct wait *w, const struct terminal *t, struct buf *screen)
{
	AUTO(pack_free) struct pack out = begin_answer(w, "met");
	enum verb_id verb = w->call->verb;

	pack_map(&out, "met");
	pack_str(&out, "fired",
	         verb == VERB_WAIT_IDLE    ? "idle"
	         : verb == VERB_WAIT_MATCH ? "match"
	         : verb == VERB_WAIT_EXIT  ? "exit"
	                                   : "agent");
	pack_int(&out, "elapsedMs", clock_now_ms() - w->began_ms);
	if (verb == VERB_WAIT_MATCH)
		pack_str(&out, "matchedLine", w->matched.line);
	if (verb == VERB_WAIT_AGENT && t)
		agent_watch_describe(terminal_observed(t)->agent, &out);
	pack_exit(&out, "exit", w->exit_info);
	if (screen && !value_bool(w->call->args, "uncut") && buf_keep_tail(screen, TAIL_TOOL_BYTES))
		pack_bool(&out, "truncated", true);
	if (screen)
		pack_text(&out, "screen", buf_bytes(screen));
	call_reply(wait_free(w), &out);
}

static void on_abandoned(struct call *call)
{
	answer_unmet(call->data, "closed");
}

static bool is_searching(const struct wait *w)
{
	return w->match && w->matched.state != MATCH_MET;
}

/* Returns false if the search has failed, which answers the call. */
static bool poll_match(struct wait *w, struct terminal *t)
{
	if (!w->match)
		return true;
	w->matched = match_wait_poll(w->match, t);
	if (w->matched.state != MATCH_FAILED)
		return true;
	struct error failure = *w->matched.failure;

	call_error(wait_free(w), &failure);
	return false;
}

/* A terminal that has ended is silent for good. */
static void answer_ended(struct wait *w)
{
	if (!poll_match(w, NULL) || (w->match && w->matched.state == MATCH_PENDING))
		return;
	if (w->matched.line || w->exit_info.kind != EXIT_NONE)
		answer_met(w, NULL, w->has_last_screen ? &w->last_screen : NULL);
	else
		answer_unmet(w, w->is_late ? "timeout" : "gone");
}

static void on_tail_loaded(void *context, struct buf *text)
{
	struct wait *w = context;

	if (text) {
		w->has_last_screen = true;
		w->last_screen = *text;
		*text = (struct buf){ 0 };
	}
	w->terminal = TERMINAL_ENDED;
	w->call->abandoned = on_abandoned;
	answer_ended(w);
}

static void begin_ending(struct wait *w, const struct terminal *t)
{
	stop_stepping(w);
	if (t && w->call->verb == VERB_WAIT_EXIT)
		w->exit_info = record_ending(terminal_record(t));
	if (t && !terminal_store(t) && w->screen_lines) {
		w->terminal = TERMINAL_LOADING;
		w->call->abandoned = NULL;
		tail_load(t, w->screen_lines, on_tail_loaded, w);
		return;
	}
	w->has_last_screen = t && w->screen_lines &&
	                     tail_read(terminal_store(t), w->screen_lines, &w->last_screen) == 0;
	w->terminal = TERMINAL_ENDED;
	answer_ended(w);
}

/* An agent that is not working may go on blinking a dot or its title. So for a wait on it, output
 * counts only if it changes the text on the screen. */
static int64_t find_last_output_ms(struct wait *w, const struct terminal *t)
{
	const struct store *store = terminal_store(t);
	AUTO(viewport_free) struct viewport view = { 0 };

	if (!w->phases || agent_phase(terminal_agent(t)) == PHASE_WORKING ||
	    screen_evidence_view(store, &view) < 0)
		return store->ring.last_monotonic_ms;
	uint64_t hash = viewport_steady_hash(&view) + store->numbers.settled;

	if (hash != w->steady_hash)
		w->steady_ms = store->ring.last_monotonic_ms;
	w->steady_hash = hash;
	return w->steady_ms;
}

/* When it is met if nothing more happens; INT64_MAX for never. */
static int64_t due_ms(struct wait *w, const struct terminal *t)
{
	const struct agent *a = terminal_agent(t);
	int64_t due = 0;

	if (!terminal_store(t) || w->call->verb == VERB_WAIT_EXIT || is_searching(w))
		return INT64_MAX;
	if (w->phases && (!(w->phases & agent_phase(a)) || turns_is_between(tracker_of(t)))) {
		if (agent_phase(a) != PHASE_NONE)
			w->quiet_from_ms = INT64_MAX;
		return INT64_MAX;
	}
	if (!w->quiet_ms)
		return 0;
	if (w->quiet_from_ms == INT64_MAX)
		w->quiet_from_ms = clock_now_ms();
	/* An agent that has not reacted to its prompt yet is silent too. */
	if (w->phases && agent_phase(a) != PHASE_WORKING)
		due = agent_state_stale_until_ms(a, &terminal_store(t)->line, REACTION_MS);
	int64_t last_output_ms = find_last_output_ms(w, t);

	return MAX(due, MAX(w->quiet_from_ms, last_output_ms) + w->quiet_ms);
}

/* Read the screen, and answer unless output has come meanwhile. Returns whether it has answered. */
static bool answer_if_still_met(struct wait *w, const struct terminal *t)
{
	AUTO(buf_free) struct buf screen = { 0 };
	int rc = w->screen_lines ? tail_read(terminal_store(t), w->screen_lines, &screen) : 0;
	struct error err;

	if (due_ms(w, t) > clock_now_ms())
		return false;
	if (rc < 0) {
		log_source_explain(NULL, rc, &err);
		call_error(wait_free(w), &err);
	} else {
		answer_met(w, t, w->screen_lines ? &screen : NULL);
	}
	return true;
}

/* No output is recorded while kaval is down, so silence counts only once kaval has answered. */
static void on_confirmed(void *context, struct kaval_answer *reply)
{
	struct wait *w = context;
	struct terminal *t = terminal_find(w->id);

	w->sync = NULL;
	if (!reply->err && terminal_store(t) && terminal_is_active(t)) {
		if (w->phases) {
			terminal_observe(t);
			turns_update(t);
		}
		if (answer_if_still_met(w, t))
			return;
	}
	timer_start(&w->timer,
	            reply->err ? MIN(KAVAL_SYNC_MS, w->deadline_ms - clock_now_ms()) : 0);
}

static loop_fn step;

/* A search reads one store, and a refresh may give the terminal another. */
static void follow_respawn(struct wait *w, const struct terminal *t)
{
	if (!w->match || !terminal_is_active(t) || !terminal_store(t) ||
	    w->root_pid == record_pid(terminal_record(t)))
		return;
	w->root_pid = record_pid(terminal_record(t));
	match_wait_free(w->match);
	w->match = match_wait_new(t, value_bytes(w->call->args, "pattern"),
	                          store_oldest_offset(terminal_store(t)), w->deadline_ms, step, w);
}

static void step(void *context)
{
	struct wait *w = context;
	struct terminal *t = terminal_find(w->id);
	int64_t now_ms = clock_now_ms(), next_ms = w->deadline_ms;

	if (w->terminal == TERMINAL_ENDED) {
		answer_ended(w);
		return;
	}
	if (w->terminal == TERMINAL_LOADING)
		return;
	if (terminal_is_restarting(t) && (!terminal_is_active(t) || !terminal_store(t))) {
		timer_start(&w->timer, RESTART_POLL_MS);
		return;
	}
	follow_respawn(w, t);
	if (!terminal_is_active(t)) {
		begin_ending(w, t);
		return;
	}
	if (!poll_match(w, t))
		return;
	if (w->phases)
		turns_update(t);
	w->is_late = now_ms >= w->deadline_ms || w->matched.state == MATCH_UNMET;
	if (w->match && w->matched.state == MATCH_PENDING)
		return;
	int64_t due = due_ms(w, t);
	bool needs_sync = w->quiet_ms || ((w->screen_lines || w->phases) && terminal_store(t) &&
	                                  store_is_behind(terminal_store(t)));

	/* A match from before the deadline counts, even if the screen has not caught up. */
	if (w->match && w->is_late && !w->quiet_ms)
		needs_sync = false;
	if (due <= now_ms && !needs_sync && answer_if_still_met(w, t))
		return;
	if (w->is_late) {
		answer_unmet(w, "timeout");
		return;
	}
	if (due > now_ms)
		next_ms = MIN(next_ms, due);
	else if (!w->sync)
		w->sync = kaval_call_on(VERB_PTY_SYNC, w->id, 0, on_confirmed, w);
	if (next_ms != INT64_MAX)
		timer_start(&w->timer, next_ms - now_ms);
}

static int read_condition(struct wait *w, const struct terminal *t, struct error *err)
{
	value *args = w->call->args, *until = value_get(args, "until");
	uint64_t head =
	        terminal_store(t) ? terminal_store(t)->ring.head : terminal_record(t)->saved.offset;

	if (w->call->verb == VERB_WAIT_IDLE)
		w->quiet_ms = MAX(w->quiet_ms, value_int(args, "idleMs", 0));
	if (w->call->verb == VERB_WAIT_AGENT) {
		for (size_t i = 0; i < value_count(until); i++)
			if (phase_parse(value_bytes(value_at(until, i), NULL), &w->phases, err) < 0)
				return -1;
		if (!w->phases)
			return FAIL(err, ERR_BAD_ARGUMENT,
			            "until needs at least one of working, awaiting and waiting");
	}
	if (w->call->verb != VERB_WAIT_MATCH)
		return 0;
	uint64_t since = (uint64_t)value_int(args, "since", (int64_t)head);

	if (terminal_store(t) && since > head)
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "that offset is past the end of the output so far");
	w->root_pid = record_pid(terminal_record(t));
	w->match = match_wait_new(t, value_bytes(args, "pattern"), since, w->deadline_ms, step, w);
	return 0;
}

void verb_wait(struct call *call)
{
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct wait *w = xcalloc(1, sizeof *w);
	int64_t timeout_ms = value_int(call->args, "timeoutMs", 0);
	struct error err;

	w->call = call;
	id_copy(w->id, terminal_id(t));
	w->began_ms = w->quiet_from_ms = clock_now_ms() - value_int(call->args, "retryAfterMs", 0);
	w->deadline_ms = timeout_ms ? w->began_ms + timeout_ms : INT64_MAX;
	w->quiet_ms = value_int(call->args, "settledMs", 0);
	w->screen_lines = (size_t)value_int(call->args, "screenTail", 0);
	timer_init(&w->timer, step, w);
	if (read_condition(w, t, &err) < 0) {
		call_error(wait_free(w), &err);
		return;
	}
	if (w->phases)
		terminal_observe(t);
	call->data = w;
	call->abandoned = on_abandoned;
	terminal_listen(&w->listener, w->id, step, w);
	w->listening = true;
	step(w);
}
