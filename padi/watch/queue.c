#include "padi/watch/queue.h"

#include "padi/watch/writeback.h"
#include "proto/lib/clock.h"
#include "proto/lib/loop.h"

enum { NAMED_EVENTS_MAX = 512, FEED_EVENTS_MAX = 4096, QUEUE_BYTES_MAX = 4 * MIB, FEEDS_MAX = 64 };
#define FEED_EXPIRY_MS (10 * loop_idle_exit_ms())

struct queue_list queues = TAILQ_HEAD_INITIALIZER(queues);
static int64_t last_seq, last_number;
static loop_fn expire_feeds;
static struct timer expiry = { .fn = expire_feeds };

size_t queue_count(bool named)
{
	const struct queue *q;
	size_t count = 0;

	TAILQ_FOREACH(q, &queues, entry)
		count += (q->name != NULL) == named;
	return count;
}

static struct queue *add_queue(int64_t number, char *name)
{
	struct queue *q = xcalloc(1, sizeof *q);

	*q = (struct queue){ .number = number, .name = name };
	TAILQ_INIT(&q->last_reports);
	TAILQ_INIT(&q->events);
	TAILQ_INSERT_TAIL(&queues, q, entry);
	last_number = MAX(last_number, number);
	return q;
}

struct queue *queue_new(const char *name, struct filter *filter)
{
	/* The reported states are not stored while there is no queue. */
	if (TAILQ_EMPTY(&queues))
		writeback_batch()->is_whole = true;
	struct queue *q = add_queue(last_number + 1, xstrdup(name));

	q->filter = *filter;
	*filter = (struct filter){ 0 };
	q->base_seq = q->acknowledged.seq = last_seq;
	queue_mark_dirty(q);
	return q;
}

static void remove_oldest(struct queue *q)
{
	struct queued_event *e = TAILQ_FIRST(&q->events);

	TAILQ_REMOVE(&q->events, e, entry);
	q->count--;
	q->bytes -= e->len;
	q->removed_count++;
	q->base_seq = e->seq;
	free(e);
}

void queue_trim(struct queue *q, int64_t seq)
{
	while (q->count && TAILQ_FIRST(&q->events)->seq <= seq)
		remove_oldest(q);
	queue_mark_dirty(q);
}

void queue_drop(struct queue *q)
{
	struct last_report *last, *next;

	queue_trim(q, INT64_MAX);
	TAILQ_FOREACH_SAFE(last, &q->last_reports, entry, next)
		free(last);
	watch_db_drop_queue(writeback_batch(), q->number);
	TAILQ_REMOVE(&queues, q, entry);
	filter_free(&q->filter);
	free(q->name);
	free(q);
	if (TAILQ_EMPTY(&queues))
		writeback_batch()->is_whole = true;
}

struct queue *queue_find_named(const char *name)
{
	struct queue *q;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->name && streq(q->name, name))
			break;
	return q;
}

struct queue *queue_find_feed(const struct filter *filter)
{
	struct queue *q;

	TAILQ_FOREACH(q, &queues, entry)
		if (!q->name && filter_equal(&q->filter, filter))
			break;
	return q;
}

void queue_mark_dirty(struct queue *q)
{
	q->is_dirty = true;
	writeback_schedule(0);
}

static struct queue *longest_unread_feed(void)
{
	struct queue *q, *oldest = NULL;

	TAILQ_FOREACH(q, &queues, entry)
		if (!q->name && !q->readers && (!oldest || q->last_read_at < oldest->last_read_at))
			oldest = q;
	return oldest;
}

struct queue *queue_new_feed(struct filter *filter, struct error *err)
{
	if (queue_count(false) >= FEEDS_MAX) {
		struct queue *unread = longest_unread_feed();

		if (!unread) {
			error_set(err, ERR_TOO_MANY_WATCHES,
			          "%d feeds with different filters are being read; end one of them",
			          FEEDS_MAX);
			return NULL;
		}
		queue_drop(unread);
	}
	return queue_new(NULL, filter);
}

static void expire_feeds(void *context UNUSED)
{
	int64_t at = clock_epoch_ms();
	struct queue *q;

	while ((q = longest_unread_feed()) && q->last_read_at + FEED_EXPIRY_MS <= at)
		queue_drop(q);
	if (q)
		timer_start(&expiry, MIN(q->last_read_at - at, 0) + FEED_EXPIRY_MS);
}

/* A reader usually calls again right after its reply, so only a disconnect is written to disk. */
void queue_remove_reader(struct queue *q, bool has_disconnected)
{
	if (--q->readers || q->name)
		return;
	q->last_read_at = clock_epoch_ms();
	q->is_abandoned = has_disconnected;
	if (has_disconnected)
		queue_mark_dirty(q);
	timer_ensure(&expiry, FEED_EXPIRY_MS);
}

int64_t queue_last_seq(void)
{
	return last_seq;
}

struct pack queue_begin_event(const char *kind)
{
	struct pack event = { 0 };

	pack_str(&event, "kind", kind);
	pack_int(&event, "seq", ++last_seq);
	return event;
}

static void add_event(struct queue *q, int64_t seq, int64_t snapshot_seq, struct bytes body,
                      value *map)
{
	struct queued_event *e = xcalloc(1, sizeof *e + body.len);
	struct bytes id = value_bytes(map, "id");

	e->seq = seq;
	e->snapshot_seq = snapshot_seq;
	memcpy(e->id, id.ptr, MIN(id.len, ID_LEN));
	e->is_urgency = value_is(map, "kind", "urgency");
	e->len = body.len;
	memcpy(e->body, body.ptr, body.len);
	while (q->count >= (q->name ? NAMED_EVENTS_MAX : FEED_EVENTS_MAX) ||
	       (q->count && q->bytes + e->len > QUEUE_BYTES_MAX))
		remove_oldest(q);
	TAILQ_INSERT_TAIL(&q->events, e, entry);
	q->count++;
	q->bytes += e->len;
}

void queue_append(struct queue *q, struct pack *event, const struct snapshot *snapshot)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	struct bytes body = pack_finish(event);
	value *map = value_unpack(body, &unpacked);

	add_event(q, last_seq, snapshot ? snapshot->seq : 0, body, map);
	if (snapshot && snapshot->reply)
		pack_value(snapshot->reply, NULL, map);
	q->is_dirty = true;
	/* A nag that a crash loses is made again, so its write can wait until a reader comes. */
	writeback_schedule(!q->readers && value_is(map, "kind", "nag") ? WRITEBACK_LAZY_MS : 0);
	pack_free(event);
}

void queues_redact(const char *id)
{
	struct queue *q;
	struct queued_event *e;

	TAILQ_FOREACH(q, &queues, entry) {
		TAILQ_FOREACH(e, &q->events, entry) {
			if (e->is_redacted || !streq(e->id, id))
				continue;
			e->is_redacted = true;
			q->saved_seq = MIN(q->saved_seq, e->seq - 1);
			queue_mark_dirty(q);
		}
	}
}

const struct queued_event *queue_after(const struct queue *q, int64_t seq)
{
	const struct queued_event *first = NULL;

	/* Search from the end, as most readers are up to date. */
	for (const struct queued_event *e = TAILQ_LAST(&q->events, queued_events);
	     e && e->seq > seq; e = TAILQ_PREV(e, queued_events, entry))
		first = e;
	return first;
}

void queued_event_pack(const struct queued_event *e, struct pack *out)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };

	pack_value(out, NULL, value_unpack((struct bytes){ e->body, e->len }, &unpacked));
}

struct last_report *queue_find_report(const struct queue *q, const char *id)
{
	struct last_report *last;

	TAILQ_FOREACH(last, &q->last_reports, entry)
		if (streq(last->id, id))
			break;
	return last;
}

struct last_report *queue_add_report(struct queue *q, const char *id, int64_t period, int64_t at)
{
	struct last_report *last = xcalloc(1, sizeof *last);

	*last = (struct last_report){ .period = period, .at = at };
	id_copy(last->id, id);
	TAILQ_INSERT_TAIL(&q->last_reports, last, entry);
	return last;
}

void queue_drop_report(struct queue *q, struct last_report *last)
{
	TAILQ_REMOVE(&q->last_reports, last, entry);
	free(last);
	queue_mark_dirty(q);
}

/* Only the listed fields are kept, so a new one cannot leak. A Record's required fields get
 * empty values. */
static struct bytes redact(struct bytes event, struct pack *out)
{
	static const char *const KEPT[] = {
		"kind",     "seq",    "id",       "parentId",  "at",
		"since",    "reason", "activity", "urgency",   "live",
		"state",    "pid",    "exit",     "location",  "sleptAt",
		"parkedAt", "seenAt", "cols",     "createdAt", "lastActivityAt",
		"rows",     "offset", "pinned",   "viewers",
	};
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	value *map = value_unpack(event, &unpacked);

	for (size_t i = 0; i < COUNT(KEPT); i++)
		pack_value(out, KEPT[i], value_get(map, KEPT[i]));
	if (value_is(map, "kind", "terminal")) {
		pack_str(out, "cwd", "");
		pack_nil(out, "git");
		if (!value_get(map, "lastActivityAt"))
			pack_nil(out, "lastActivityAt");
		pack_map(out, "pr");
		pack_str(out, "kind", "absent");
	}
	return pack_finish(out);
}

static void save_queue(struct queue *q, struct watch_db_batch *b)
{
	AUTO(pack_free) struct pack body = { 0 };
	const struct last_report *last;

	pack_exact(&body, "name", q->name);
	pack_int(&body, "subject", q->filter.kind);
	pack_int(&body, "phases", q->filter.phases);
	pack_int(&body, "heldForMs", q->filter.held_ms);
	pack_int(&body, "nagMs", q->filter.nag_ms);
	scope_pack(&q->filter.scope, &body);
	pack_int(&body, "floor", q->base_seq);
	pack_int(&body, "removed", q->removed_count);
	pack_int(&body, "token", q->token);
	pack_int(&body, "acknowledgedSeq", q->acknowledged.seq);
	pack_int(&body, "acknowledgedCount", q->acknowledged.count);
	pack_int(&body, "deliveredSeq", q->delivered.seq);
	pack_int(&body, "deliveredCount", q->delivered.count);
	pack_int(&body, "leftAt", q->is_abandoned ? q->last_read_at : 0);
	pack_list(&body, "marks");
	TAILQ_FOREACH(last, &q->last_reports, entry) {
		pack_map(&body, NULL);
		pack_str(&body, "id", last->id);
		pack_int(&body, "episode", last->period);
		pack_int(&body, "at", last->at);
		pack_end(&body);
	}
	watch_db_put_queue(b, q->number, pack_finish(&body));
	watch_db_drop_events(b, q->number, q->base_seq);
	for (const struct queued_event *e = queue_after(q, b->is_whole ? 0 : q->saved_seq); e;
	     e = TAILQ_NEXT(e, entry)) {
		AUTO(pack_free) struct pack redacted = { 0 };
		struct bytes event = { e->body, e->len };

		watch_db_put_event(b, q->number, e->seq, e->snapshot_seq,
		                   e->is_redacted ? redact(event, &redacted) : event);
	}
	q->saved_seq = last_seq;
	q->is_dirty = false;
}

void queues_save(struct watch_db_batch *b)
{
	struct queue *q;

	b->last_seq = last_seq;
	TAILQ_FOREACH(q, &queues, entry)
		if (q->is_dirty || b->is_whole)
			save_queue(q, b);
}

void queue_load(int64_t number, value *body)
{
	struct queue *q = add_queue(number, value_strdup(body, "name"));
	value *reports = value_get(body, "marks");

	q->filter.kind = (enum filter_kind)watch_db_int(body, "subject");
	q->filter.phases = (unsigned)watch_db_int(body, "phases");
	q->filter.held_ms = watch_db_int(body, "heldForMs");
	q->filter.nag_ms = watch_db_int(body, "nagMs");
	value_strv(body, "ids", &q->filter.scope.only);
	value_strv(body, "ignoreIds", &q->filter.scope.ignored);
	q->base_seq = watch_db_int(body, "floor");
	q->removed_count = watch_db_int(body, "removed");
	q->token = value_int(body, "token", 0);
	q->acknowledged.seq = watch_db_int(body, "acknowledgedSeq");
	q->acknowledged.count = watch_db_int(body, "acknowledgedCount");
	q->delivered.seq = watch_db_int(body, "deliveredSeq");
	q->delivered.count = watch_db_int(body, "deliveredCount");
	q->last_read_at = watch_db_int(body, "leftAt");
	q->is_abandoned = q->last_read_at;
	if (!q->is_abandoned) /* it was being read when the last padi ended */
		q->last_read_at = clock_epoch_ms();
	for (size_t i = 0; i < value_count(reports); i++) {
		value *stored = value_at(reports, i);
		AUTO(freep) char *id = value_strdup(stored, "id");

		queue_add_report(q, id ? id : "", watch_db_int(stored, "episode"),
		                 watch_db_int(stored, "at"));
	}
}

void queue_load_event(int64_t number, int64_t seq, int64_t snapshot_seq, value *body)
{
	AUTO(buf_free) struct buf packed = { 0 };
	msgpack_packer packer = pack_into(&packed);
	struct queue *q;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->number == number)
			break;
	if (!q || seq <= q->base_seq || !id_valid(value_bytes(body, "id")))
		return;
	msgpack_pack_object(&packer, *body);
	add_event(q, seq, snapshot_seq, buf_bytes(&packed), body);
	q->saved_seq = seq;
}

void queues_start(int64_t seq)
{
	last_seq = seq;
	expire_feeds(NULL);
}
