/* The verbs of named queues: watch_open, watch_next and watch_close. */
#include <inttypes.h>

#include "padi/verbs/handlers.h"
#include "padi/watch/agent_events.h"
#include "padi/watch/events.h"
#include "padi/watch/queue_reader.h"
#include "padi/watch/writeback.h"
#include "proto/lib/clock.h"

enum { NAMED_MAX = 64, NAMES_SHOWN = 5 };

static void fail_unknown(struct call *call, const char *name)
{
	AUTO(buf_free) struct buf others = { 0 };
	const struct queue *q;
	size_t count = 0;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->name && ++count <= NAMES_SHOWN)
			buf_printf(&others, "%s'%s'", count == 1 ? " (open: " : ", ", q->name);
	if (count)
		buf_puts(&others, count > NAMES_SHOWN ? ", ...)" : ")");
	call_fail(call, ERR_UNKNOWN_WATCH, "no watch is named '%s'%s; watch_open makes one", name,
	          buf_str(&others));
}

static int fail_at_limit(struct error *err)
{
	const struct queue *q;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->name)
			break;
	return FAIL(err, ERR_TOO_MANY_WATCHES,
	            "%d watches are open, which is the limit; watch_close one, such as the oldest, "
	            "'%s'",
	            NAMED_MAX, q ? q->name : "");
}

static int open_queue(value *args, struct pack *out, struct error *err)
{
	AUTO(filter_free) struct filter filter = { .kind = FILTER_TURNS };
	AUTO(strv_free) struct strv warnings = { 0 };
	AUTO(freep) char *name = value_strdup(args, "name");
	struct queue *q = queue_find_named(name);
	int64_t token = value_int(args, "token", 0);
	const struct strv none = { 0 }, *known = q ? &q->filter.scope.only : &none;
	bool wants_states = value_get(args, "states") || value_get(args, "heldForMs") ||
	                    value_get(args, "nagMs");

	if (scope_resolve(args, known, &filter.scope, &warnings, err) < 0 ||
	    (wants_states && filter_parse_states(args, &filter, err) < 0))
		return -1;
	bool is_kept = q && filter_equal(&q->filter, &filter);
	if (!q && queue_count(true) >= NAMED_MAX)
		return fail_at_limit(err);
	if (!is_kept) {
		struct queue *old = q;

		q = queue_new(name, &filter);
		q->token = token;
		if (old) {
			queue_readers_move(old, q);
			queue_drop(old);
		}
		if (q->filter.kind == FILTER_STATES)
			agent_events_snapshot(q, &(struct snapshot){ 0 });
		events_update_all();
	}
	pack_str(out, "name", name);
	pack_int(out, "acknowledged", q->acknowledged.seq);
	pack_bool(out, "reattached", is_kept && (!token || token != q->token));
	if (warnings.count)
		pack_strv(out, "warnings", &warnings);
	return 0;
}

static void on_current(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct error err;

	if (open_queue(call->args, &out, &err) < 0)
		call_error(call, &err);
	else
		writeback_reply(call, &out);
}

void verb_watch_open(struct call *call)
{
	events_when_current(call, on_current);
}

/* Events that were delivered before they were pushed out do not count as dropped. Only delivered
 * events are acknowledged, so that a seq from another queue, passed by mistake, loses none. */
static void acknowledge(struct queue *q, int64_t seq)
{
	seq = MIN(seq, q->delivered.seq);
	if (seq <= q->acknowledged.seq)
		return;
	queue_trim(q, seq);
	q->acknowledged.seq = seq;
	if (seq >= q->base_seq)
		q->acknowledged.count = q->removed_count;
	else if (seq >= q->delivered.seq)
		q->acknowledged.count = MAX(q->acknowledged.count, q->delivered.count);
}

static bool answer(struct queue_reader *r, bool timed_out, struct pack *out)
{
	struct queue *q = r->queue;
	const struct queued_event *e, *last = TAILQ_LAST(&q->events, queued_events);

	if (!last && !timed_out)
		return false;
	pack_str(out, "id", q->name);
	pack_str(out, "result", last ? "met" : "timeout");
	if (last) {
		pack_map(out, "met");
		pack_list(out, "events");
		TAILQ_FOREACH(e, &q->events, entry)
			queued_event_pack(e, out);
		pack_end(out);
		pack_int(out, "dropped", MAX(q->removed_count - q->acknowledged.count, 0));
		pack_int(out, "ackAfter", last->seq);
	}
	pack_int(out, "elapsedMs", clock_now_ms() - r->began_ms);
	if (last && last->seq != q->delivered.seq) {
		q->delivered =
		        (struct queue_position){ last->seq, q->removed_count + (int64_t)q->count };
		queue_mark_dirty(q);
	}
	return true;
}

void verb_watch_next(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct queue *q = queue_find_named(name);
	int64_t after = value_int(call->args, "after", 0);

	if (!q) {
		fail_unknown(call, name);
	} else if (after > queue_last_seq()) {
		call_fail(call, ERR_BAD_ARGUMENT,
		          "after is %" PRId64 ", but no event has got that far; pass the last "
		          "ackAfter, or leave it out",
		          after);
	} else {
		acknowledge(q, after);
		queue_reader_begin(
		        &(struct queue_reader){ .call = call, .queue = q, .answer = answer });
	}
}

void verb_watch_close(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct queue *q = queue_find_named(name);
	struct error err;

	if (q) {
		error_set(&err, ERR_UNKNOWN_WATCH, "the watch '%s' has been closed", name);
		queue_readers_fail(q, &err);
		queue_drop(q);
	} else if (!value_get(call->args, "retryAfterMs")) {
		fail_unknown(call, name);
		return;
	}
	writeback_reply(call, &(struct pack){ 0 });
}
