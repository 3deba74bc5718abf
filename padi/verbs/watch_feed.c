/* The verbs watch_changes and watch_states. A call with a cursor (`after`) gets the feed's events
 * after it, and waits if there are none. A call without one, or whose events are no longer kept,
 * gets a snapshot. Each reply has the cursor for the next call. */
#include "padi/verbs/handlers.h"
#include "padi/watch/agent_events.h"
#include "padi/watch/change_feed.h"
#include "padi/watch/events.h"
#include "padi/watch/queue_reader.h"

enum { PAGE_BYTES = 256 * KIB };

static void end_reply(const struct queue_reader *r, int64_t cursor, bool reset, struct pack *out)
{
	pack_end(out);
	pack_int(out, "cursor", cursor);
	pack_bool(out, "reset", reset);
	pack_map(out, "filter");
	scope_pack(&r->scope, out);
	pack_end(out);
	if (r->warnings.count)
		pack_strv(out, "warnings", &r->warnings);
}

static bool answer_with_snapshot(struct queue_reader *r, bool timed_out UNUSED, struct pack *out)
{
	struct snapshot snapshot = { r->opened_feed ? 0 : queue_last_seq() + 1, out };

	pack_list(out, "events");
	if (r->queue->filter.kind == FILTER_CHANGES)
		change_feed_snapshot(r->queue, &r->scope, value_bool(r->call->args, "urgency"),
		                     &snapshot);
	else
		agent_events_snapshot(r->queue, &snapshot);
	end_reply(r, queue_last_seq(), value_get(r->call->args, "after"), out);
	return true;
}

static bool is_wanted(const struct queued_event *e, const struct queue_reader *r)
{
	return e->snapshot_seq <= r->after && scope_has(&r->scope, e->id) &&
	       (!e->is_urgency || value_bool(r->call->args, "urgency"));
}

static bool answer_with_events(struct queue_reader *r, bool timed_out, struct pack *out)
{
	int64_t cursor = queue_last_seq();
	size_t bytes = 0;

	if (r->after < r->queue->base_seq)
		return answer_with_snapshot(r, timed_out, out);
	pack_list(out, "events");
	for (const struct queued_event *e = queue_after(r->queue, r->after); e;
	     e = TAILQ_NEXT(e, entry)) {
		if (!is_wanted(e, r))
			continue;
		if (bytes >= PAGE_BYTES) {
			cursor = e->seq - 1;
			break;
		}
		queued_event_pack(e, out);
		bytes += e->len;
	}
	r->after = cursor;
	if (bytes || timed_out)
		end_reply(r, cursor, false, out);
	return bytes || timed_out;
}

/* All readers of the change feed share one queue, and each applies its scope as it reads. A reader
 * that resumes may name terminals that have gone since. */
static int parse_request(struct queue_reader *r, struct filter *filter, struct error *err)
{
	value *args = r->call->args;
	const struct strv none = { 0 }, *known = value_get(args, "after") ? NULL : &none;

	if (scope_resolve(args, known, &r->scope, &r->warnings, err) < 0)
		return -1;
	if (r->call->verb == VERB_WATCH_CHANGES)
		return 0;
	filter->scope = (struct scope){ strv_copy(&r->scope.only), strv_copy(&r->scope.ignored) };
	return filter_parse_states(args, filter, err);
}

/* Set the reader's cursor, and return whether its feed has every event after that. The cursor 0
 * stands for the start of the feed. */
static bool can_resume(struct queue_reader *r)
{
	r->after = value_int(r->call->args, "after", -1);
	if (!r->after && !r->queue->removed_count)
		r->after = r->queue->base_seq;
	return r->after >= r->queue->base_seq && r->after <= queue_last_seq();
}

static verb_handler on_current;

/* A snapshot waits until the reported states are current. The request is then parsed again, as
 * terminals and feeds may have come or gone. */
static void serve(struct call *call, bool is_current)
{
	AUTO(queue_reader_clear)
	struct queue_reader r = { .call = call, .answer = answer_with_events };
	AUTO(filter_free) struct filter filter = { .kind = FILTER_CHANGES };
	struct error err;

	if (parse_request(&r, &filter, &err) < 0) {
		call_error(call, &err);
		return;
	}
	r.queue = queue_find_feed(&filter);
	r.opened_feed = !r.queue;
	if (r.queue && can_resume(&r)) {
		queue_reader_begin(&r);
	} else if (!is_current) {
		events_when_current(call, on_current);
	} else if (r.opened_feed && !(r.queue = queue_new_feed(&filter, &err))) {
		call_error(call, &err);
	} else {
		if (r.opened_feed && call->verb == VERB_WATCH_CHANGES)
			change_feed_reset();
		r.answer = answer_with_snapshot;
		queue_reader_begin(&r);
		events_update_all();
	}
}

static void on_current(struct call *call)
{
	serve(call, true);
}

void verb_watch_feed(struct call *call)
{
	serve(call, false);
}
