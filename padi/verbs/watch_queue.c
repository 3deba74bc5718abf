/* The verbs of named queues. */
#include <inttypes.h>

#include "padi/verbs/handlers.h"
#include "padi/watch/events.h"
#include "padi/watch/outbox.h"
#include "padi/watch/reader.h"
#include "padi/watch/supervision.h"
#include "proto/lib/clock.h"

enum { NAMED_MAX = 64, NAMES_SHOWN = 5 };

static void describe_unknown(const char *name, struct error *err)
{
	AUTO(buf_free) struct buf others = { 0 };
	const struct queue *q;
	size_t count = 0;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->name && ++count <= NAMES_SHOWN)
			buf_printf(&others, "%s'%s'", count == 1 ? " (open: " : ", ", q->name);
	if (count)
		buf_puts(&others, count > NAMES_SHOWN ? ", ...)" : ")");
	error_set(err, ERR_UNKNOWN_WATCH, "no watch is named '%s'%s; watch_open makes one", name,
	          buf_str(&others));
}

static int fail_for_room(struct error *err)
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
	AUTO(filter_free) struct filter filter = { .subject = SUBJECT_TURNS };
	AUTO(strv_free) struct strv warnings = { 0 };
	AUTO(freep) char *name = value_strdup(args, "name");
	struct queue *q = queue_find_named(name);
	int64_t token = value_int(args, "token", 0);

	if (scope_resolve(args, q ? &q->filter.scope : NULL, false, &filter.scope, &warnings, err) <
	            0 ||
	    (filter_is_timed(args) && filter_read_timing(args, &filter, err) < 0))
		return -1;
	bool is_kept = q && filter_equal(&q->filter, &filter);
	if (!q && queue_count(true) >= NAMED_MAX)
		return fail_for_room(err);
	if (!is_kept) {
		struct queue *old = q;

		q = queue_new(name, &filter);
		q->token = token;
		if (old) {
			readers_move(old, q);
			queue_drop(old);
		}
		if (q->filter.subject == SUBJECT_STATES)
			supervision_snapshot(q, 0, NULL);
		events_look_at_all();
	}
	pack_str(out, "name", name);
	pack_int(out, "acknowledged", q->acknowledged.seq);
	pack_bool(out, "reattached", is_kept && (!token || token != q->token));
	if (warnings.count)
		pack_strv(out, "warnings", &warnings);
	return 0;
}

static void on_settled(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct error err;

	if (open_queue(call->args, &out, &err) < 0)
		call_error(call, &err);
	else
		outbox_reply(call, &out);
}

void verb_watch_open(struct call *call)
{
	events_settle(call, on_settled);
}

/* Events that were delivered before they were pushed out do not count as dropped. All queues share
 * one counter, so a number from another must not cost this one what it has yet to deliver. */
static void acknowledge(struct queue *q, int64_t seq)
{
	seq = MIN(seq, q->delivered.seq);
	if (seq <= q->acknowledged.seq)
		return;
	queue_cut(q, seq);
	q->acknowledged.seq = seq;
	if (seq >= q->floor)
		q->acknowledged.count = q->removed;
	else if (seq >= q->delivered.seq)
		q->acknowledged.count = MAX(q->acknowledged.count, q->delivered.count);
}

static bool answer(struct reader *r, bool timed_out, struct pack *out)
{
	struct queue *q = r->queue;
	const struct logged *e, *last = TAILQ_LAST(&q->events, log);

	if (!last && !timed_out)
		return false;
	pack_str(out, "id", q->name);
	pack_str(out, "result", last ? "met" : "timeout");
	if (last) {
		pack_map(out, "met");
		pack_list(out, "events");
		TAILQ_FOREACH(e, &q->events, entry)
			logged_pack(e, out);
		pack_end(out);
		pack_int(out, "dropped", MAX(q->removed - q->acknowledged.count, 0));
		pack_int(out, "ackAfter", last->seq);
	}
	pack_int(out, "elapsedMs", clock_now_ms() - r->began_ms);
	if (last && last->seq != q->delivered.seq) {
		q->delivered = (struct place){ last->seq, q->removed + (int64_t)q->count };
		queue_touch(q);
	}
	return true;
}

void verb_watch_next(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct queue *q = queue_find_named(name);
	int64_t after = value_int(call->args, "after", 0);
	struct error err;

	if (!q) {
		describe_unknown(name, &err);
		call_error(call, &err);
	} else if (after > queue_last_seq()) {
		call_fail(call, ERR_BAD_ARGUMENT,
		          "after is %" PRId64 ", but no event has got that far; pass the last "
		          "ackAfter, or leave it out",
		          after);
	} else {
		acknowledge(q, after);
		reader_begin(&(struct reader){ .call = call, .queue = q, .answer = answer });
	}
}

void verb_watch_close(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct queue *q = queue_find_named(name);
	struct error err;

	if (q) {
		error_set(&err, ERR_UNKNOWN_WATCH, "the watch '%s' has been closed", name);
		readers_fail(q, &err);
		queue_drop(q);
	} else if (!value_get(call->args, "retryAfterMs")) {
		describe_unknown(name, &err);
		call_error(call, &err);
		return;
	}
	outbox_reply(call, &(struct pack){ 0 });
}
