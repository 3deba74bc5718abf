#include "padi/watch/writeback.h"

#include "padi/base/disk.h"
#include "padi/base/disk_warning.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum { GAP_MS = 50, BURST = 100, RETRY_MS = 1000 };
enum { REWRITES_MAX = 2 }; /* the first retry moves a damaged file aside; the second writes */

struct write_waiter {
	TAILQ_ENTRY(write_waiter) entry;
	job_done *done; /* if NULL, the call is answered with the result */
	struct call *call;
	struct pack result;
};

static struct pending_write {
	struct watch_db_batch batch;
	TAILQ_HEAD(, write_waiter) waiters;
} next = { .waiters = TAILQ_HEAD_INITIALIZER(next.waiters) },
  writing = { .waiters = TAILQ_HEAD_INITIALIZER(writing.waiters) };

static void (*prepare_write)(void), (*collect_changes)(struct watch_db_batch *b);
static loop_fn start_write;
static struct timer timer = { .fn = start_write };
static int64_t due_ms = INT64_MAX; /* when the next write should start; INT64_MAX if none is due */
static int64_t retry_ms;           /* after a failure, no write starts before this time */
static struct token_bucket rate;
static bool is_writing, has_failed;
static bool is_compact; /* the latest batch compacts the file */
static int rewrites;    /* immediate retries in a row */

static bool is_dirty(void)
{
	return due_ms != INT64_MAX;
}

/* A kill waits for a batch that compacts, so such a batch is exempt from the rate limit. */
static void set_timer(void)
{
	int64_t allowed_ms =
	        next.batch.compacts ? 0 : token_bucket_ready_at(&rate, (BURST - 1) * GAP_MS);

	if (is_dirty() && !is_writing)
		timer_start(&timer, MAX(MAX(due_ms, retry_ms), allowed_ms) - clock_now_ms());
}

void writeback_schedule(int64_t delay_ms)
{
	int64_t wanted_ms = clock_now_ms() + delay_ms;

	if (wanted_ms < due_ms) {
		due_ms = wanted_ms;
		set_timer();
	}
}

struct watch_db_batch *writeback_batch(void)
{
	writeback_schedule(0);
	return &next.batch;
}

static void finish_waiter(struct write_waiter *w, const struct error *err)
{
	if (w->done)
		w->done(NULL, err);
	else
		call_finish(w->call, err, &w->result);
	pack_free(&w->result);
	free(w);
}

static void await_write(struct write_waiter waiter)
{
	struct write_waiter *w = xcalloc(1, sizeof *w);

	*w = waiter;
	if (is_writing && !is_dirty()) {
		TAILQ_INSERT_TAIL(&writing.waiters, w, entry);
	} else if (is_dirty() || has_failed) {
		TAILQ_INSERT_TAIL(&next.waiters, w, entry);
		writeback_schedule(0);
	} else {
		finish_waiter(w, NULL);
	}
}

void writeback_compact(job_done *done)
{
	if (!is_compact || is_dirty()) {
		writeback_batch()->compacts = true;
		set_timer();
	}
	await_write((struct write_waiter){ .done = done });
}

void writeback_reply(struct call *call, struct pack *result)
{
	call->abandoned = NULL;
	await_write((struct write_waiter){ .call = call, .result = *result });
	*result = (struct pack){ 0 };
}

static void take_batch(struct watch_db_batch *out)
{
	*out = next.batch;
	next.batch = (struct watch_db_batch){ 0 };
	out->is_whole |= has_failed;
	is_compact = out->compacts;
	collect_changes(out);
	due_ms = INT64_MAX;
}

static int write_batch(void *context UNUSED, struct error *err)
{
	return watch_db_write(&writing.batch, err);
}

static void on_written(void *context UNUSED, const struct error *err)
{
	/* All that the file held is still in memory, so a lost file can be written again. */
	bool can_rewrite = err && rewrites < REWRITES_MAX &&
	                   (err->kind == ERR_DATABASE_DAMAGED || err->kind == ERR_DATABASE_CHANGED);
	struct write_waiter *w, *following;

	if (can_rewrite) {
		next.batch.compacts |= writing.batch.compacts;
		TAILQ_CONCAT(&next.waiters, &writing.waiters, entry);
	} else if (err) {
		disk_warning_set(
		        WARNING_WATCHES,
		        "%s. The watches' events wait in memory, and padi tries again by itself",
		        err->message);
	}
	has_failed = err;
	rewrites = can_rewrite ? rewrites + 1 : 0;
	retry_ms = err && !can_rewrite ? clock_now_ms() + RETRY_MS : 0;
	watch_db_batch_free(&writing.batch);
	is_writing = false;
	if (err)
		writeback_schedule(0);
	TAILQ_FOREACH_SAFE(w, &writing.waiters, entry, following)
		finish_waiter(w, err);
	TAILQ_INIT(&writing.waiters);
	set_timer();
}

static void start_write(void *context UNUSED)
{
	prepare_write();
	timer_stop(&timer);
	take_batch(&writing.batch);
	TAILQ_CONCAT(&writing.waiters, &next.waiters, entry);
	if (!writing.batch.compacts)
		token_bucket_spend(&rate, clock_now_ms(), GAP_MS);
	is_writing = true;
	disk_run(write_batch, on_written, NULL);
}

void writeback_init(void (*prepare)(void), void (*collect)(struct watch_db_batch *b))
{
	prepare_write = prepare;
	collect_changes = collect;
}

void writeback_close(void)
{
	AUTO(watch_db_batch_free) struct watch_db_batch last = { 0 };
	struct error err;

	if (is_dirty() || has_failed) {
		take_batch(&last);
		if (watch_db_write(&last, &err) < 0)
			log_line("%s", err.message);
	}
	watch_db_close();
}
