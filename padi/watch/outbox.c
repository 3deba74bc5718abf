#include "padi/watch/outbox.h"

#include "padi/base/disk.h"
#include "padi/base/warning.h"
#include "padi/watch/queue.h"
#include "padi/watch/reader.h"
#include "padi/watch/reported_state.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/lib/rate.h"

enum { GAP_MS = 50, BURST = 100, LATER_MS = 1000, AFTER_FAILURE_MS = 1000 };
enum { FRESH_STARTS_MAX = 2 }; /* one finds the damage, and one follows its removal */

struct held {
	TAILQ_ENTRY(held) entry;
	job_done *done;
	void *context;
};

struct reply {
	struct call *call;
	struct pack result;
};

/* A batch, and the replies that wait for it. */
static struct shipment {
	struct batch batch;
	TAILQ_HEAD(, held) replies;
} next, writing;

static bool is_dirty, is_writing, has_failed;
static bool is_compact;  /* the latest batch compacts the file */
static int fresh_starts; /* in a row */
static struct timer timer;
static int64_t wanted_ms = INT64_MAX; /* when the next batch should go */
static int64_t retry_ms;
static struct token_bucket pace;

/* A kill waits for a batch that compacts, so that is not held back. */
static void schedule(void)
{
	int64_t allowed_ms =
	        next.batch.compacts ? 0 : token_bucket_ready_at(&pace, (BURST - 1) * GAP_MS);

	if (is_dirty && !is_writing)
		timer_start(&timer, MAX(MAX(wanted_ms, retry_ms), allowed_ms) - clock_now_ms());
}

void outbox_stir(enum outbox_haste haste)
{
	int64_t due_ms = clock_now_ms() + (haste == OUTBOX_LATER ? LATER_MS : 0);

	is_dirty = true;
	if (due_ms >= wanted_ms)
		return;
	wanted_ms = due_ms;
	schedule();
}

struct batch *outbox_batch(void)
{
	outbox_stir(OUTBOX_NOW);
	return &next.batch;
}

void outbox_save_whole(void)
{
	outbox_batch()->is_whole = true;
}

static void await_written(job_done *done, void *context)
{
	if (!is_dirty && !is_writing && !has_failed) {
		done(context, NULL);
		return;
	}
	struct held *h = xcalloc(1, sizeof *h);
	*h = (struct held){ .done = done, .context = context };
	if (is_dirty || !is_writing) {
		TAILQ_INSERT_TAIL(&next.replies, h, entry);
		outbox_stir(OUTBOX_NOW);
	} else {
		TAILQ_INSERT_TAIL(&writing.replies, h, entry);
	}
}

void outbox_compact(job_done *done, void *context)
{
	if (!is_compact || is_dirty) {
		outbox_batch()->compacts = true;
		schedule();
	}
	await_written(done, context);
}

static void send_reply(void *context, const struct error *err)
{
	AUTO(freep) struct reply *r = context;

	if (err)
		call_error(r->call, err);
	else
		call_reply(r->call, &r->result);
	pack_free(&r->result);
}

void outbox_reply(struct call *call, struct pack *result)
{
	struct reply *r = xcalloc(1, sizeof *r);

	call->abandoned = NULL;
	*r = (struct reply){ call, *result };
	*result = (struct pack){ 0 };
	await_written(send_reply, r);
}

static void gather(struct batch *out)
{
	*out = next.batch;
	next.batch = (struct batch){ 0 };
	out->is_whole |= has_failed;
	is_compact = out->compacts;
	queues_save(out);
	if (!TAILQ_EMPTY(&queues))
		reported_states_save(out);
	is_dirty = false;
	wanted_ms = INT64_MAX;
}

static int write_batch(void *context UNUSED, struct error *err)
{
	return watch_db_write(&writing.batch, err);
}

static void on_written(void *context UNUSED, const struct error *err)
{
	/* All that the file held is still in memory. */
	bool can_start_anew =
	        err && fresh_starts < FRESH_STARTS_MAX &&
	        (err->kind == ERR_DATABASE_DAMAGED || err->kind == ERR_DATABASE_CHANGED);
	struct held *h, *following;

	if (err && !can_start_anew)
		warning_set(
		        WARNING_WATCHES,
		        "%s. The watches' events wait in memory, and padi tries again by itself",
		        err->message);
	has_failed = err;
	fresh_starts = can_start_anew ? fresh_starts + 1 : 0;
	retry_ms = err && !can_start_anew ? clock_now_ms() + AFTER_FAILURE_MS : 0;
	next.batch.compacts |= can_start_anew && writing.batch.compacts;
	batch_free(&writing.batch);
	is_writing = false;
	if (can_start_anew)
		TAILQ_CONCAT(&next.replies, &writing.replies, entry);
	if (err)
		outbox_stir(OUTBOX_NOW);
	TAILQ_FOREACH_SAFE(h, &writing.replies, entry, following) {
		h->done(h->context, err);
		free(h);
	}
	TAILQ_INIT(&writing.replies);
	schedule();
}

static void on_due(void *context UNUSED)
{
	readers_serve();
	timer_stop(&timer);
	gather(&writing.batch);
	TAILQ_CONCAT(&writing.replies, &next.replies, entry);
	if (!writing.batch.compacts)
		token_bucket_spend(&pace, clock_now_ms(), GAP_MS);
	is_writing = true;
	disk_run(write_batch, on_written, NULL);
}

void outbox_start(void)
{
	TAILQ_INIT(&next.replies);
	TAILQ_INIT(&writing.replies);
	timer_init(&timer, on_due, NULL);
}

void outbox_stop(void)
{
	AUTO(batch_free) struct batch last = { 0 };
	struct error err;

	if (is_dirty || has_failed) {
		gather(&last);
		if (watch_db_write(&last, &err) < 0)
			log_line("%s", err.message);
	}
	watch_db_close();
}
