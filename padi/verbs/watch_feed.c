#include "padi/verbs/watch_feed.h"

#include "padi/verbs/handlers.h"
#include "padi/watch/changes.h"
#include "padi/watch/events.h"
#include "padi/watch/outbox.h"
#include "padi/watch/reader.h"
#include "padi/watch/supervision.h"
#include "proto/lib/clock.h"

enum { FEEDS_MAX = 64, LINGER_IDLE_TIMES = 10, PAGE_BYTES = 256 * KIB };

static struct timer expiry;

static struct queue *longest_unread(void)
{
	struct queue *q, *oldest = NULL;

	TAILQ_FOREACH(q, &queues, entry)
		if (!q->name && !q->readers && (!oldest || q->left_at < oldest->left_at))
			oldest = q;
	return oldest;
}

static void expire(void *context UNUSED)
{
	int64_t linger_ms = LINGER_IDLE_TIMES * loop_idle_exit_ms(), at = clock_epoch_ms();
	struct queue *q;

	while ((q = longest_unread()) && q->left_at + linger_ms <= at)
		queue_drop(q);
	if (q)
		timer_start(&expiry, MIN(q->left_at - at, 0) + linger_ms);
	else
		timer_stop(&expiry);
}

void feeds_start(void)
{
	struct queue *q;

	timer_init(&expiry, expire, NULL);
	TAILQ_FOREACH(q, &queues, entry)
		if (!q->name && !q->is_left)
			q->left_at = clock_epoch_ms();
	expire(NULL);
}

/* A reader that has its reply is likely to be back at once, so only a hang-up is stored. */
static void on_left(struct queue *q, bool abandoned)
{
	if (q->readers)
		return;
	q->left_at = clock_epoch_ms();
	q->is_left = abandoned;
	if (abandoned)
		queue_touch(q);
	timer_ensure(&expiry, LINGER_IDLE_TIMES * loop_idle_exit_ms());
}

static void end_reply(const struct reader *r, int64_t cursor, bool reset, struct pack *out)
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

static bool answer_with_snapshot(struct reader *r, bool timed_out UNUSED, struct pack *out)
{
	struct queue *q = r->queue;
	/* Only a feed's first snapshot is for everybody. */
	int64_t snapshot = q->is_new ? 0 : queue_last_seq() + 1;

	q->is_new = false;
	pack_list(out, "events");
	if (q->filter.subject == SUBJECT_CHANGES)
		changes_snapshot(q, &r->scope, value_bool(r->call->args, "urgency"), snapshot, out);
	else
		supervision_snapshot(q, snapshot, out);
	end_reply(r, queue_last_seq(), value_get(r->call->args, "after"), out);
	return true;
}

static bool is_for(const struct logged *e, const struct reader *r)
{
	return e->snapshot <= r->after && scope_has(&r->scope, e->id) &&
	       (!e->is_urgency || value_bool(r->call->args, "urgency"));
}

static bool answer_with_events(struct reader *r, bool timed_out, struct pack *out)
{
	int64_t cursor = queue_last_seq();
	size_t bytes = 0;

	if (r->after < r->queue->floor)
		return answer_with_snapshot(r, timed_out, out);
	pack_list(out, "events");
	for (const struct logged *e = queue_after(r->queue, r->after); e;
	     e = TAILQ_NEXT(e, entry)) {
		if (!is_for(e, r))
			continue;
		if (bytes >= PAGE_BYTES) {
			cursor = e->seq - 1;
			break;
		}
		logged_pack(e, out);
		bytes += e->len;
	}
	r->after = cursor;
	if (bytes || timed_out)
		end_reply(r, cursor, false, out);
	return bytes || timed_out;
}

/* Every reader of the change feed shares one queue, and applies its scope as it reads. */
static int read_request(const struct call *call, struct reader *r, struct filter *filter,
                        struct error *err)
{
	AUTO(strv_free) struct strv same_warnings = { 0 };
	bool resuming = value_get(call->args, "after");

	if (scope_resolve(call->args, NULL, resuming, &r->scope, &r->warnings, err) < 0)
		return -1;
	if (call->verb == VERB_WATCH_CHANGES)
		return 0;
	scope_resolve(call->args, NULL, resuming, &filter->scope, &same_warnings, err);
	return filter_read_timing(call->args, filter, err);
}

static struct queue *open_feed(struct filter *filter, struct error *err)
{
	if (queue_count(false) >= FEEDS_MAX) {
		struct queue *unread = longest_unread();

		if (!unread) {
			error_set(err, ERR_TOO_MANY_WATCHES,
			          "%d feeds with different filters are being read; end one of them",
			          FEEDS_MAX);
			return NULL;
		}
		queue_drop(unread);
	}
	struct queue *q = queue_new(NULL, filter);
	q->is_new = true;
	if (q->filter.subject == SUBJECT_CHANGES)
		changes_begin();
	return q;
}

/* Whether the queue has all that came after the call's cursor. 0 is the start of any queue. */
static bool can_resume(const struct call *call, const struct queue *q, int64_t *after)
{
	*after = value_int(call->args, "after", -1);
	if (q && !*after && !q->removed)
		*after = q->floor;
	return q && *after >= q->floor && *after <= queue_last_seq();
}

static void serve(struct call *call, bool is_settled);

static void on_settled(struct call *call)
{
	serve(call, true);
}

static void serve(struct call *call, bool is_settled)
{
	struct reader r = { .call = call, .answer = answer_with_events, .left = on_left };
	AUTO(filter_free) struct filter filter = { .subject = SUBJECT_CHANGES };
	struct error err;

	int rc = read_request(call, &r, &filter, &err);
	r.queue = rc < 0 ? NULL : queue_find_feed(&filter);
	bool resumes = can_resume(call, r.queue, &r.after);
	if (rc == 0 && !r.queue && is_settled && !(r.queue = open_feed(&filter, &err)))
		rc = -1;
	if (rc < 0 || (!resumes && !is_settled)) {
		scope_free(&r.scope);
		strv_free(&r.warnings);
		if (rc < 0)
			call_error(call, &err);
		else
			events_settle(call, on_settled);
		return;
	}
	if (r.queue->is_left) {
		r.queue->is_left = false;
		queue_touch(r.queue);
	}
	if (resumes && !r.queue->is_new) {
		reader_begin(&r);
		return;
	}
	r.answer = answer_with_snapshot;
	reader_begin(&r);
	events_look_at_all();
}

void verb_watch_feed(struct call *call)
{
	serve(call, false);
}
