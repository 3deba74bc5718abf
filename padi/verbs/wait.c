/* The three waits. Each is one function, look, that reads the present state and either answers or
 * arranges to be called again. */
#include "padi/ended.h"
#include "padi/link/kaval.h"
#include "padi/matcher.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"

enum { CHUNK_BYTES = 32 * KIB, TURN_BYTES = 256 * KIB };

struct wait {
	struct call *call;
	struct fleet_listener listener;
	int64_t began_ms, deadline_ms;
	struct watch timer;
	union {
		struct {
			int64_t ms;
			struct kaval_request *sync;
		} idle;
		struct {
			struct matcher *matcher;
			uint64_t offset;
			bool lost;
		} match;
	};
};

static void wait_free(struct wait *w)
{
	if (w->call->verb == VERB_WAIT_IDLE)
		kaval_cancel(w->idle.sync);
	if (w->call->verb == VERB_WAIT_MATCH)
		matcher_free(w->match.matcher);
	fleet_unlisten(&w->listener);
	watch_free(&w->timer);
	free(w);
}

/* fired NULL is a wait that was not met. The answer is left open for more fields. */
static void begin_answer(const struct wait *w, const char *result, const char *fired,
                         struct pack *out)
{
	pack_str(out, "id", w->listener.id);
	pack_str(out, "result", result);
	if (w->call->verb == VERB_WAIT_MATCH && w->match.lost)
		pack_bool(out, "outputLost", true);
	if (fired) {
		pack_map(out, "met");
		pack_str(out, "fired", fired);
	}
	pack_int(out, "elapsedMs", clock_now_ms() - w->began_ms);
}

static void answer(struct wait *w, struct pack *out)
{
	struct call *call = w->call;

	wait_free(w);
	call_reply(call, out);
	pack_free(out);
}

static void answer_plainly(struct wait *w, const char *result, const char *fired)
{
	struct pack out = { 0 };

	begin_answer(w, result, fired, &out);
	answer(w, &out);
}

static void on_abandoned(struct call *call)
{
	answer_plainly(call->data, "closed", NULL);
}

/* Returns whether the wait has been answered. */
static bool search(struct wait *w, uint64_t at, struct bytes output)
{
	AUTO(freep) char *line = NULL;
	struct call *call = w->call;
	struct pack out = { 0 };

	if (at > w->match.offset) {
		w->match.lost = true;
		matcher_gap(w->match.matcher);
	}
	w->match.offset = at + output.len;
	int found = output.len ? matcher_feed(w->match.matcher, output, &line) : 0;
	if (found > 0) {
		begin_answer(w, "met", "match", &out);
		pack_str(&out, "matchedLine", line);
		answer(w, &out);
	} else if (found < 0) {
		wait_free(w);
		call_fail(call, "pattern-too-slow", "the pattern backtracks too much; simplify it");
	}
	return found;
}

static bool search_ring(struct wait *w, const struct store *store, size_t budget)
{
	AUTO(buf_free) struct buf output = { 0 };

	for (; budget && w->match.offset < store->ring.head; budget -= CHUNK_BYTES) {
		output.len = 0;
		uint64_t at = store_read_output(store, w->match.offset, CHUNK_BYTES, &output);
		if (search(w, at, buf_bytes(&output)))
			return true;
	}
	return false;
}

static void on_loaded(void *context, struct archive *archive, const struct error *err UNUSED)
{
	struct wait *w = context;

	if (archive && w->match.offset < archive->screen.offset) {
		uint64_t first = archive->screen.offset - archive->output.len;
		uint64_t at = MAX(first, w->match.offset);

		if (search(w, at, bytes_skip(buf_bytes(&archive->output), at - first)))
			return;
	}
	answer_plainly(w, "gone", NULL);
}

static void on_output(void *context, struct kaval_answer *reply)
{
	AUTO(freep) char *id = context;
	struct member *m = fleet_find(id);

	if (m)
		m->awaiting_output = false;
	if (!reply->err)
		fleet_changed(id);
}

/* One request a terminal, shared by its waits. */
static void await_output(struct member *m, uint64_t offset)
{
	struct pack args = { 0 };

	if (m->awaiting_output)
		return;
	m->awaiting_output = true;
	pack_str(&args, "id", m->record.id);
	pack_int(&args, "offset", (int64_t)offset);
	kaval_call(VERB_PTY_AWAIT, &args, 0, on_output, xstrdup(m->record.id));
}

static int64_t idle_due_ms(const struct wait *w, const struct store *store)
{
	return MAX(w->began_ms, store->ring.last_monotonic_ms) + w->idle.ms;
}

/* The ring is silent while kaval is down too, so silence counts once kaval has confirmed it. */
static void on_idle_confirmed(void *context, struct kaval_answer *reply)
{
	struct wait *w = context;
	const struct member *m = fleet_find(w->listener.id);

	w->idle.sync = NULL;
	if (!reply->err && m && m->store && idle_due_ms(w, m->store) <= clock_now_ms())
		answer_plainly(w, "met", "idle");
	else
		timer_start(&w->timer,
		            reply->err ? MIN(SYNC_MS, w->deadline_ms - clock_now_ms()) : 0);
}

static void answer_ended(struct wait *w, const struct member *m)
{
	struct pack out = { 0 };

	if (m && w->call->verb == VERB_WAIT_EXIT && m->record.life.state == LIFE_EXITED) {
		begin_answer(w, "met", "exit", &out);
		pack_ending(&out, "exit", m->record.life.exited.ending);
		answer(w, &out);
	} else if (!m || w->call->verb != VERB_WAIT_MATCH || !m->store ||
	           !search_ring(w, m->store, STORE_RING_SIZE)) {
		answer_plainly(w, "gone", NULL);
	}
}

static void look(void *context)
{
	struct wait *w = context;
	struct member *m = fleet_find(w->listener.id);
	int64_t now_ms = clock_now_ms(), next_ms = w->deadline_ms;

	if (!m || m->record.life.state != LIFE_ACTIVE) {
		answer_ended(w, m);
		return;
	}
	if (m->store && w->call->verb == VERB_WAIT_MATCH) {
		if (search_ring(w, m->store, TURN_BYTES))
			return;
		uint64_t head = m->store->ring.head;
		if (w->match.offset < head)
			next_ms = now_ms;
		else
			await_output(m, head);
	}
	if (now_ms >= w->deadline_ms) {
		answer_plainly(w, "timeout", NULL);
		return;
	}
	if (m->store && w->call->verb == VERB_WAIT_IDLE && !w->idle.sync) {
		if (idle_due_ms(w, m->store) > now_ms)
			next_ms = MIN(next_ms, idle_due_ms(w, m->store));
		else
			w->idle.sync =
			        kaval_call_on(VERB_PTY_SYNC, m->record.id, 0, on_idle_confirmed, w);
	}
	if (next_ms != INT64_MAX)
		timer_start(&w->timer, next_ms - now_ms);
}

static void ignore_change(void *context UNUSED)
{
}

void verb_wait(struct call *call)
{
	const struct member *m = call_member(call);
	struct matcher *matcher = NULL;
	struct error err;

	if (!m)
		return;
	if (call->verb == VERB_WAIT_MATCH && m->store &&
	    (uint64_t)value_int(call->args, "since", 0) > m->store->ring.head) {
		call_fail(call, "bad-argument", "that offset is past the end of the output so far");
		return;
	}
	if (call->verb == VERB_WAIT_MATCH &&
	    !(matcher = matcher_new(value_bytes(call->args, "pattern"), &err))) {
		call_error(call, &err);
		return;
	}
	struct wait *w = xcalloc(1, sizeof *w);
	int64_t timeout_ms = value_int(call->args, "timeoutMs", 0);
	w->call = call;
	w->began_ms = clock_now_ms() - value_int(call->args, "retryAfterMs", 0);
	w->deadline_ms = timeout_ms ? w->began_ms + timeout_ms : INT64_MAX;
	if (call->verb == VERB_WAIT_IDLE)
		w->idle.ms = value_int(call->args, "idleMs", 0);
	if (matcher) {
		uint64_t now = m->store ? m->store->ring.head : m->record.saved.offset;

		w->match.matcher = matcher;
		w->match.offset = (uint64_t)value_int(call->args, "since", (int64_t)now);
	}
	timer_init(&w->timer, look, w);

	if (matcher && !m->store && m->record.life.state != LIFE_ACTIVE) {
		fleet_listen(&w->listener, m->record.id, ignore_change, w);
		ended_load(m, on_loaded, w);
		return;
	}
	call->data = w;
	call->abandoned = on_abandoned;
	fleet_listen(&w->listener, m->record.id, look, w);
	look(w);
}
