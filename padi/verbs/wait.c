/* The four waits. Each is one function, look, that reads the present state and either answers or
 * arranges to be called again. */
#include "padi/ended.h"
#include "padi/input/sight.h"
#include "padi/link/kaval.h"
#include "padi/matcher.h"
#include "padi/tail.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"
#include "proto/base/clock.h"

enum {
	CHUNK_BYTES = 8 * KIB, /* small, as the work of some patterns grows with its square */
	TURN_MS = 5,
	SEARCH_CPU_MS = 500, /* for which a pattern may hold up the loop before it is given up */
	DOUBT_MS = 5000,     /* for an agent to show what an Enter has done */
};

struct wait {
	struct call *call;
	char id[ID_SIZE];
	struct fleet_listener listener;
	bool listening;
	struct watch timer;
	struct kaval_request *sync;
	int64_t began_ms, deadline_ms;
	int64_t quiet_ms;      /* the silence that it needs; 0 for none */
	int64_t quiet_from_ms; /* silence before this does not count */
	size_t screen_lines;   /* 0 for no screen */
	struct ending ending;
	unsigned phases;
	struct {
		struct matcher *matcher;
		uint64_t offset;
		bool lost, runaway;
		char *line; /* once it has matched */
	} match;
};

static void stop_looking(struct wait *w)
{
	kaval_cancel(w->sync);
	w->sync = NULL;
	if (w->listening)
		fleet_unlisten(&w->listener);
	w->listening = false;
	watch_set(&w->timer, false);
	w->call->abandoned = NULL;
}

/* Returns its call. */
static struct call *wait_free(struct wait *w)
{
	struct call *call = w->call;

	stop_looking(w);
	matcher_free(w->match.matcher);
	free(w->match.line);
	watch_free(&w->timer);
	free(w);
	return call;
}

static struct pack begin_answer(const struct wait *w, const char *result)
{
	struct pack out = { 0 };

	pack_str(&out, "id", w->id);
	pack_str(&out, "result", result);
	if (w->match.lost)
		pack_bool(&out, "outputLost", true);
	return out;
}

static void answer_unmet(struct wait *w, const char *result)
{
	AUTO(pack_free) struct pack out = begin_answer(w, result);

	pack_int(&out, "elapsedMs", clock_now_ms() - w->began_ms);
	call_reply(wait_free(w), &out);
}

static void answer_met(struct wait *w, const struct member *m, struct buf *screen)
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
		pack_str(&out, "matchedLine", w->match.line);
	if (verb == VERB_WAIT_AGENT && m)
		agent_describe(m->observed.agent, &out);
	pack_ending(&out, "exit", w->ending);
	if (screen && !value_bool(w->call->args, "uncut") && tail_cut(screen, TAIL_TOOL_BYTES))
		pack_bool(&out, "truncated", true);
	if (screen)
		pack_text(&out, "screen", buf_bytes(screen));
	call_reply(wait_free(w), &out);
}

static void on_abandoned(struct call *call)
{
	answer_unmet(call->data, "closed");
}

static void search(struct wait *w, uint64_t at, struct bytes output)
{
	if (at > w->match.offset) {
		w->match.lost = true;
		matcher_gap(w->match.matcher);
	}
	w->match.offset = at + output.len;
	w->match.runaway = output.len && matcher_feed(w->match.matcher, output, &w->match.line) < 0;
}

static bool is_searching(const struct wait *w)
{
	return w->match.matcher && !w->match.line && !w->match.runaway;
}

/* It makes some headway however late it is. */
static void search_ring(struct wait *w, const struct store *store, int64_t until_ms)
{
	AUTO(buf_free) struct buf output = { 0 };

	if (is_searching(w))
		matcher_allow(w->match.matcher, SEARCH_CPU_MS);
	while (is_searching(w) && w->match.offset < store->ring.head) {
		output.len = 0;
		uint64_t at = store_read_output(store, w->match.offset, CHUNK_BYTES, &output);
		search(w, at, buf_bytes(&output));
		if (clock_now_ms() >= until_ms)
			break;
	}
}

static void fail_runaway(struct wait *w)
{
	call_fail(wait_free(w), "pattern-too-slow",
	          "the pattern backtracks too much; simplify it, or start it with literal text");
}

/* A terminal that has ended is silent for good. copy is its last screen, if that could be had. */
static void answer_ended(struct wait *w, const struct store_copy *copy)
{
	AUTO(buf_free) struct buf screen = { 0 };

	if (w->match.runaway)
		fail_runaway(w);
	else if (!w->match.line && w->ending.kind == ENDING_NONE)
		answer_unmet(w, "gone");
	else if (w->screen_lines && copy && tail_render(copy, w->screen_lines, &screen) == 0)
		answer_met(w, NULL, &screen);
	else
		answer_met(w, NULL, NULL);
}

static void on_loaded(void *context, struct archive *archive, const struct error *err UNUSED)
{
	struct wait *w = context;

	if (is_searching(w))
		matcher_allow(w->match.matcher, SEARCH_CPU_MS);
	while (archive && is_searching(w) && w->match.offset < archive->screen.offset) {
		uint64_t first = archive->screen.offset - archive->output.len;
		uint64_t at = MAX(first, w->match.offset);
		struct bytes rest = bytes_skip(buf_bytes(&archive->output), at - first);

		search(w, at, (struct bytes){ rest.ptr, MIN(rest.len, CHUNK_BYTES) });
	}
	answer_ended(w, archive ? &archive->screen : NULL);
}

static void look_at_ended(struct wait *w, const struct member *m)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };

	stop_looking(w);
	if (m && w->call->verb == VERB_WAIT_EXIT)
		w->ending = record_ending(&m->record);
	if (m && m->store) {
		search_ring(w, m->store, INT64_MAX);
		answer_ended(w, w->screen_lines && store_read(m->store, w->screen_lines, &copy) == 0
		                        ? &copy
		                        : NULL);
	} else if (m && (is_searching(w) || w->screen_lines)) {
		ended_load(m, on_loaded, w);
	} else {
		answer_ended(w, NULL);
	}
}

/* When it is met if nothing more happens; INT64_MAX for never. */
static int64_t due_ms(struct wait *w, const struct member *m)
{
	const struct agent *a = agent_watch_get(m->observed.agent);
	int64_t due = 0;

	if (!m->store || w->call->verb == VERB_WAIT_EXIT || is_searching(w))
		return INT64_MAX;
	if (w->phases && !(w->phases & agent_phase(a))) {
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
		due = sight_doubt_ends_ms(a, &m->store->line, DOUBT_MS);
	int64_t heard_ms = m->store->ring.last_monotonic_ms;
	return MAX(due, MAX(w->quiet_from_ms, heard_ms) + w->quiet_ms);
}

/* Returns whether it has answered: the screen must be read within the same silence. */
static bool conclude(struct wait *w, const struct member *m)
{
	AUTO(buf_free) struct buf screen = { 0 };
	int rc = w->screen_lines ? tail_read(m->store, w->screen_lines, &screen) : 0;
	struct error err;

	if (due_ms(w, m) > clock_now_ms())
		return false;
	if (rc < 0) {
		screen_explain(rc, &err);
		call_error(wait_free(w), &err);
	} else {
		answer_met(w, m, w->screen_lines ? &screen : NULL);
	}
	return true;
}

/* The ring is silent while kaval is down too, so silence counts once kaval has confirmed it. */
static void on_confirmed(void *context, struct kaval_answer *reply)
{
	struct wait *w = context;
	struct member *m = fleet_find(w->id);

	w->sync = NULL;
	if (!reply->err && m && m->store && m->record.life.state == LIFE_ACTIVE) {
		if (w->phases)
			fleet_observe(m);
		if (conclude(w, m))
			return;
	}
	timer_start(&w->timer, reply->err ? MIN(SYNC_MS, w->deadline_ms - clock_now_ms()) : 0);
}

static void look(void *context)
{
	struct wait *w = context;
	struct member *m = fleet_find(w->id);
	int64_t now_ms = clock_now_ms(), next_ms = w->deadline_ms;

	if (!m || m->record.life.state != LIFE_ACTIVE) {
		look_at_ended(w, m);
		return;
	}
	if (m->store)
		search_ring(w, m->store, now_ms + TURN_MS);
	if (w->match.runaway) {
		fail_runaway(w);
		return;
	}
	if (m->store && is_searching(w)) {
		uint64_t head = m->store->ring.head;

		if (w->match.offset < head)
			next_ms = now_ms;
		else
			tail_await(m, head);
	}
	int64_t due = due_ms(w, m);
	bool unsure = w->quiet_ms ||
	              ((w->screen_lines || w->phases) && m->store && store_is_behind(m->store));

	if (due <= now_ms && !unsure && conclude(w, m))
		return;
	if (now_ms >= w->deadline_ms) {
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

static int read_condition(struct wait *w, const struct member *m, struct error *err)
{
	value *args = w->call->args, *until = value_get(args, "until");
	uint64_t head = m->store ? m->store->ring.head : m->record.saved.offset;

	if (w->call->verb == VERB_WAIT_IDLE)
		w->quiet_ms = MAX(w->quiet_ms, value_int(args, "idleMs", 0));
	if (w->call->verb == VERB_WAIT_AGENT) {
		for (size_t i = 0; i < value_count(until); i++)
			if (phase_parse(value_bytes(value_at(until, i), NULL), &w->phases, err) < 0)
				return -1;
		if (!w->phases)
			return FAIL(err, "bad-argument",
			            "until needs at least one of working, awaiting and waiting");
	}
	if (w->call->verb != VERB_WAIT_MATCH)
		return 0;
	w->match.offset = (uint64_t)value_int(args, "since", (int64_t)head);
	if (m->store && w->match.offset > head)
		return FAIL(err, "bad-argument",
		            "that offset is past the end of the output so far");
	w->match.matcher = matcher_new(value_bytes(args, "pattern"), err);
	return w->match.matcher ? 0 : -1;
}

void verb_wait(struct call *call)
{
	struct member *m = call_member(call);
	if (!m)
		return;
	struct wait *w = xcalloc(1, sizeof *w);
	int64_t timeout_ms = value_int(call->args, "timeoutMs", 0);
	struct error err;

	w->call = call;
	id_copy(w->id, m->record.id);
	w->began_ms = w->quiet_from_ms = clock_now_ms() - value_int(call->args, "retryAfterMs", 0);
	w->deadline_ms = timeout_ms ? w->began_ms + timeout_ms : INT64_MAX;
	w->quiet_ms = value_int(call->args, "settledMs", 0);
	w->screen_lines = (size_t)value_int(call->args, "screenTail", 0);
	timer_init(&w->timer, look, w);
	if (read_condition(w, m, &err) < 0) {
		call_error(wait_free(w), &err);
		return;
	}
	if (w->phases)
		fleet_observe(m);
	call->data = w;
	call->abandoned = on_abandoned;
	fleet_listen(&w->listener, w->id, look, w);
	w->listening = true;
	look(w);
}
