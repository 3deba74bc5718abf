#include "padi/watch/queue_reader.h"

#include "padi/watch/writeback.h"
#include "proto/lib/clock.h"

enum { READERS_MAX = 1024 };

static TAILQ_HEAD(, queue_reader) readers = TAILQ_HEAD_INITIALIZER(readers);
static size_t count;

void queue_reader_clear(struct queue_reader *r)
{
	scope_free(&r->scope);
	strv_free(&r->warnings);
}

/* Returns the reader's call, which has yet to be answered. */
static struct call *reader_end(struct queue_reader *r)
{
	struct call *call = r->call;

	TAILQ_REMOVE(&readers, r, entry);
	count--;
	queue_remove_reader(r->queue, !call->client);
	timer_free(&r->timeout);
	queue_reader_clear(r);
	free(r);
	return call;
}

static bool serve(struct queue_reader *r, bool timed_out)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (!r->answer(r, timed_out, &out))
		return false;
	writeback_reply(reader_end(r), &out);
	return true;
}

/* libevent's clock is coarser than ours, so the timer can fire early. */
static void await_timeout(void *context)
{
	struct queue_reader *r = context;
	int left_ms = clock_left_ms(r->began_ms + value_int(r->call->args, "timeoutMs", 0));

	if (left_ms)
		timer_start(&r->timeout, left_ms);
	else
		serve(r, true);
}

static void on_abandoned(struct call *call)
{
	call_reply(reader_end(call->data), NULL);
}

void queue_reader_begin(struct queue_reader *request)
{
	struct queue_reader *r = xcalloc(1, sizeof *r);
	struct call *call = request->call;

	*r = *request;
	*request = (struct queue_reader){ 0 };
	r->began_ms = clock_now_ms() - value_int(call->args, "retryAfterMs", 0);
	TAILQ_INSERT_TAIL(&readers, r, entry);
	count++;
	r->queue->readers++;
	if (r->queue->is_abandoned)
		queue_mark_dirty(r->queue);
	r->queue->is_abandoned = false;
	if (serve(r, false))
		return;
	if (count > READERS_MAX) {
		call_fail(reader_end(r), ERR_TOO_MANY_CALLS,
		          "%d calls already wait for events; end some of them", READERS_MAX);
		return;
	}
	call->data = r;
	call->abandoned = on_abandoned;
	timer_init(&r->timeout, await_timeout, r);
	if (value_get(call->args, "timeoutMs"))
		await_timeout(r);
}

void queue_readers_serve(void)
{
	struct queue_reader *r, *next;

	TAILQ_FOREACH_SAFE(r, &readers, entry, next)
		if (r->queue->is_dirty)
			serve(r, false);
}

void queue_readers_fail(const struct queue *q, const struct error *err)
{
	struct queue_reader *r, *next;

	TAILQ_FOREACH_SAFE(r, &readers, entry, next)
		if (!q || r->queue == q)
			call_error(reader_end(r), err);
}

void queue_readers_move(struct queue *from, struct queue *to)
{
	struct queue_reader *r;

	TAILQ_FOREACH(r, &readers, entry)
		if (r->queue == from)
			r->queue = to;
	to->readers += from->readers;
	from->readers = 0;
}
