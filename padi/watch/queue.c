#include "padi/watch/queue.h"

#include "padi/watch/outbox.h"
#include "padi/watch/redact.h"

struct queue_list queues = TAILQ_HEAD_INITIALIZER(queues);
static int64_t last_seq, last_number;

size_t queue_count(bool named)
{
	const struct queue *q;
	size_t count = 0;

	TAILQ_FOREACH(q, &queues, entry)
		count += (q->name != NULL) == named;
	return count;
}

static struct queue *add_queue(int64_t number, char *name, struct filter filter)
{
	struct queue *q = xcalloc(1, sizeof *q);

	*q = (struct queue){ .number = number, .name = name, .filter = filter };
	TAILQ_INIT(&q->marks);
	TAILQ_INIT(&q->events);
	TAILQ_INSERT_TAIL(&queues, q, entry);
	last_number = MAX(last_number, number);
	return q;
}

struct queue *queue_new(const char *name, struct filter *filter)
{
	if (TAILQ_EMPTY(&queues))
		outbox_save_whole(); /* with no queue, the terminals have not been kept up to date
		                      */
	struct queue *q = add_queue(last_number + 1, xstrdup(name), *filter);

	*filter = (struct filter){ 0 };
	q->floor = q->acknowledged.seq = last_seq;
	queue_touch(q);
	return q;
}

static void remove_oldest(struct queue *q)
{
	struct logged *e = TAILQ_FIRST(&q->events);

	TAILQ_REMOVE(&q->events, e, entry);
	q->count--;
	q->bytes -= e->len;
	q->removed++;
	q->floor = e->seq;
	free(e);
}

void queue_cut(struct queue *q, int64_t seq)
{
	while (q->count && TAILQ_FIRST(&q->events)->seq <= seq)
		remove_oldest(q);
	queue_touch(q);
}

void queue_drop(struct queue *q)
{
	struct mark *mark, *next;

	queue_cut(q, INT64_MAX);
	TAILQ_FOREACH_SAFE(mark, &q->marks, entry, next)
		free(mark);
	batch_drop_queue(outbox_batch(), q->number);
	TAILQ_REMOVE(&queues, q, entry);
	filter_free(&q->filter);
	free(q->name);
	free(q);
	if (TAILQ_EMPTY(&queues))
		outbox_save_whole();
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

void queue_touch(struct queue *q)
{
	q->is_dirty = true;
	outbox_stir(OUTBOX_NOW);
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

static void unpack(struct bytes body, msgpack_unpacked *out)
{
	msgpack_unpack_next(out, (const char *)body.ptr, body.len, NULL);
}

static void add_event(struct queue *q, int64_t seq, int64_t snapshot, struct bytes body, value *map)
{
	struct logged *e = xcalloc(1, sizeof *e + body.len);
	struct bytes id = value_bytes(map, "id");

	e->seq = seq;
	e->snapshot = snapshot;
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

void queue_append(struct queue *q, struct pack *event, int64_t snapshot)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };
	struct bytes body = pack_finish(event);

	unpack(body, &map);
	add_event(q, last_seq, snapshot, body, &map.data);
	q->is_dirty = true;
	/* A nag that a kill loses is made again, so it can wait for a reader to want it. */
	outbox_stir(!q->readers && value_is(&map.data, "kind", "nag") ? OUTBOX_LATER : OUTBOX_NOW);
	pack_free(event);
}

void queues_redact(const char *id)
{
	struct queue *q;
	struct logged *e;

	TAILQ_FOREACH(q, &queues, entry) {
		TAILQ_FOREACH(e, &q->events, entry) {
			if (e->is_redacted || !streq(e->id, id))
				continue;
			e->is_redacted = true;
			q->saved_seq = MIN(q->saved_seq, e->seq - 1);
			queue_touch(q);
		}
	}
}

const struct logged *queue_after(const struct queue *q, int64_t seq)
{
	const struct logged *first = NULL;

	/* From the end, which is where most readers are. */
	for (const struct logged *e = TAILQ_LAST(&q->events, log); e && e->seq > seq;
	     e = TAILQ_PREV(e, log, entry))
		first = e;
	return first;
}

void logged_pack(const struct logged *e, struct pack *out)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };

	unpack((struct bytes){ e->body, e->len }, &map);
	pack_value(out, NULL, &map.data);
}

struct mark *queue_find_mark(const struct queue *q, const char *id)
{
	struct mark *mark;

	TAILQ_FOREACH(mark, &q->marks, entry)
		if (streq(mark->id, id))
			break;
	return mark;
}

struct mark *queue_add_mark(struct queue *q, const char *id)
{
	struct mark *mark = xcalloc(1, sizeof *mark);

	id_copy(mark->id, id);
	TAILQ_INSERT_TAIL(&q->marks, mark, entry);
	return mark;
}

void queue_drop_mark(struct queue *q, struct mark *mark)
{
	TAILQ_REMOVE(&q->marks, mark, entry);
	free(mark);
	queue_touch(q);
}

static void save_event(const struct queue *q, const struct logged *e, struct batch *b)
{
	AUTO(pack_free) struct pack redacted = { 0 };
	struct bytes body = { e->body, e->len };

	if (e->is_redacted) {
		redact_event(body, &redacted);
		body = pack_finish(&redacted);
	}
	batch_put_event(b, q->number, e->seq, e->snapshot, body);
}

static void save_queue(struct queue *q, struct batch *b)
{
	AUTO(pack_free) struct pack body = { 0 };
	const struct mark *mark;

	pack_exact(&body, "name", q->name);
	filter_store(&q->filter, &body);
	pack_int(&body, "floor", q->floor);
	pack_int(&body, "removed", q->removed);
	pack_int(&body, "token", q->token);
	pack_int(&body, "acknowledgedSeq", q->acknowledged.seq);
	pack_int(&body, "acknowledgedCount", q->acknowledged.count);
	pack_int(&body, "deliveredSeq", q->delivered.seq);
	pack_int(&body, "deliveredCount", q->delivered.count);
	pack_int(&body, "leftAt", q->is_left ? q->left_at : 0);
	pack_list(&body, "marks");
	TAILQ_FOREACH(mark, &q->marks, entry) {
		pack_map(&body, NULL);
		pack_str(&body, "id", mark->id);
		pack_int(&body, "episode", mark->episode);
		pack_int(&body, "at", mark->at);
		pack_end(&body);
	}
	batch_put_queue(b, q->number, pack_finish(&body));
	batch_drop_events(b, q->number, q->floor);
	for (const struct logged *e = queue_after(q, b->is_whole ? 0 : q->saved_seq); e;
	     e = TAILQ_NEXT(e, entry))
		save_event(q, e, b);
	q->saved_seq = last_seq;
	q->is_dirty = false;
}

void queues_save(struct batch *b)
{
	struct queue *q;

	b->last_seq = last_seq;
	TAILQ_FOREACH(q, &queues, entry)
		if (q->is_dirty || b->is_whole)
			save_queue(q, b);
}

void queue_load(int64_t number, value *body)
{
	struct queue *q = add_queue(number, value_strdup(body, "name"), filter_load(body));
	value *marks = value_get(body, "marks");

	q->floor = watch_db_int(body, "floor");
	q->removed = watch_db_int(body, "removed");
	q->token = value_int(body, "token", 0);
	q->acknowledged = (struct place){ watch_db_int(body, "acknowledgedSeq"),
		                          watch_db_int(body, "acknowledgedCount") };
	q->delivered = (struct place){ watch_db_int(body, "deliveredSeq"),
		                       watch_db_int(body, "deliveredCount") };
	q->left_at = watch_db_int(body, "leftAt");
	q->is_left = q->left_at;
	for (size_t i = 0; i < value_count(marks); i++) {
		value *stored = value_at(marks, i);
		AUTO(freep) char *id = value_strdup(stored, "id");
		struct mark *mark = queue_add_mark(q, id ? id : "");

		mark->episode = watch_db_int(stored, "episode");
		mark->at = watch_db_int(stored, "at");
	}
}

void queue_load_event(int64_t number, int64_t seq, int64_t snapshot, value *body)
{
	AUTO(buf_free) struct buf packed = { 0 };
	msgpack_packer packer = pack_into(&packed);
	struct queue *q;

	TAILQ_FOREACH(q, &queues, entry)
		if (q->number == number)
			break;
	if (!q || seq <= q->floor || !id_valid(value_bytes(body, "id")))
		return;
	msgpack_pack_object(&packer, *body);
	add_event(q, seq, snapshot, buf_bytes(&packed), body);
	q->saved_seq = seq;
}

void queues_loaded(int64_t seq)
{
	last_seq = seq;
}
