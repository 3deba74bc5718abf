#include "padi/db/record_store.h"

#include <pthread.h>

#include "padi/base/disk_warning.h"
#include "padi/base/state_root.h"
#include "padi/db/backup.h"
#include "padi/db/backup_schedule.h"
#include "padi/db/record_db.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"
#include "proto/lib/rate.h"

enum { RETRY_FIRST_MS = 100, RETRY_MAX_MS = 2000 };

struct write {
	TAILQ_ENTRY(write) entry;
	struct record record;
	bool is_delete;
	bool was_unread; /* if so, the stored record may since have replaced this one in memory */
	uint64_t flushes_before; /* the number of flushes begun when it was queued */
	job_done *done;
	void *context;
};

struct flush_waiter {
	TAILQ_ENTRY(flush_waiter) entry;
	job_done *done;
	void *context;
};

static enum record_store_state { UNREAD, BEHIND, CURRENT } state;
static struct error problem; /* while unread */
/* In state BEHIND: every failed write was undone by its caller, so no warning is needed. */
static bool all_failures_undone;
static const struct record_store_owner *owner;
static void (*found_record)(struct record *r);

/* The writes that the disk thread has not begun, whose records the loop may still replace. */
static TAILQ_HEAD(writes, write) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* One flush runs at a time. Meanwhile this belongs to the disk thread. */
static struct {
	enum record_store_state began_in;
	struct records records; /* the result if it began unread; the input if it began behind */
	struct hangup_intents intents;
	bool recreated;
} flush;
static bool is_committed, is_flushing, is_flush_wanted;
static uint64_t flushes;
/* Who waits for the running flush, and who for the next. */
static TAILQ_HEAD(, flush_waiter) this_flush = TAILQ_HEAD_INITIALIZER(this_flush),
                                  next_flush = TAILQ_HEAD_INITIALIZER(next_flush);
static loop_fn flush_now;
static struct timer retry = { .fn = flush_now };
static int64_t retry_ms;

void record_store_set_owner(const struct record_store_owner *new_owner)
{
	owner = new_owner;
}

const struct error *record_store_unread(void)
{
	return state == UNREAD ? &problem : NULL;
}

static void retry_later(void)
{
	retry_ms = backoff_next_ms(retry_ms, RETRY_FIRST_MS, RETRY_MAX_MS);
	timer_start(&retry, retry_ms);
}

/* Only an I/O error is retried. Otherwise the owner asks for a flush when the file changes. */
static void stay_unread(const struct error *cause)
{
	const char *remedy = "padi tries again by itself";

	if (cause->kind == ERR_DATABASE_DAMAGED)
		remedy = "There is no sound backup; move it aside, and padi starts a new one";
	else if (cause->kind == ERR_DATABASE_NEWER)
		remedy = "Change to that newer kolu, then run `kolu upgrade --force`";
	else if (cause->kind == ERR_DATABASE_TOO_OLD)
		remedy = "Move it aside, and padi starts a new one";
	else
		retry_later();
	error_set(&problem, cause->kind, "%s. Running terminals are unharmed. %s", cause->message,
	          remedy);
	disk_warning_set(WARNING_RECORDS, "%s", problem.message);
}

/* The intents say which records were killed, so the records cannot be used without them. */
static int load(struct error *err)
{
	int rc = hangup_intent_list(&flush.intents);

	if (rc < 0)
		return FAIL(err, ERR_DATABASE,
		            "cannot read the folder `pending` beside the database: %s",
		            strerror(-rc));
	return record_db_load(&flush.records, err);
}

static void deliver_loaded(const struct error *err)
{
	if (err)
		stay_unread(err);
	else
		state = BEHIND;
	for (size_t i = 0; !err && i < flush.records.count; i++)
		found_record(&flush.records.items[i]);
	owner->loaded(&flush.intents);
	records_free(&flush.records);
	hangup_intents_free(&flush.intents);
}

static int run_flush(void *context UNUSED, struct error *err)
{
	int rc = 0;

	switch (flush.began_in) {
	case UNREAD:
		return load(err);
	case BEHIND:
		rc = record_db_rewrite(&flush.records, err);
		flush.recreated = rc > 0;
		return rc;
	case CURRENT:
		record_db_check();
		return record_db_sync(err);
	}
	abort();
}

static void begin_flush(void);

static void answer_waiters(const struct error *err)
{
	for (struct flush_waiter *w; (w = TAILQ_FIRST(&this_flush));) {
		TAILQ_REMOVE(&this_flush, w, entry);
		w->done(w->context, err);
		free(w);
	}
}

static void on_rewritten(const struct error *err)
{
	bool has_records = flush.records.count;

	records_free(&flush.records);
	if (err) {
		if (!all_failures_undone)
			disk_warning_set(
			        WARNING_RECORDS,
			        "%s. Changes to the records wait in memory, and padi tries "
			        "again by itself",
			        err->message);
		retry_later();
		return;
	}
	state = CURRENT;
	all_failures_undone = false;
	retry_ms = 0;
	timer_stop(&retry);
	disk_warning_clear(WARNING_RECORDS);
	if (has_records)
		backup_schedule_note_change();
	if (flush.recreated)
		owner->recreated();
}

static void on_flushed(void *context UNUSED, const struct error *err)
{
	switch (flush.began_in) {
	case UNREAD:
		deliver_loaded(err);
		break;
	case BEHIND:
		on_rewritten(err);
		break;
	case CURRENT:
		state = err ? BEHIND : state;
		break;
	}
	/* Falling behind, or finding the records at last, leads straight to a rewrite. */
	if (state == BEHIND && flush.began_in != BEHIND)
		is_flush_wanted = true;
	else
		answer_waiters(state == UNREAD ? &problem : err);
	is_flushing = false;
	if (is_flush_wanted)
		begin_flush();
}

static void begin_flush(void)
{
	is_flushing = true;
	is_flush_wanted = false;
	flushes++;
	TAILQ_CONCAT(&this_flush, &next_flush, entry);
	flush.began_in = state;
	if (state == BEHIND)
		owner->collect(&flush.records);
	disk_run(run_flush, on_flushed, NULL);
}

void record_store_flush(job_done *done, void *context)
{
	if (done) {
		struct flush_waiter *w = xcalloc(1, sizeof *w);

		*w = (struct flush_waiter){ .done = done, .context = context };
		TAILQ_INSERT_TAIL(&next_flush, w, entry);
	}
	is_flush_wanted = true;
	if (is_committed && !is_flushing)
		begin_flush();
}

static void flush_now(void *context UNUSED)
{
	record_store_flush(NULL, NULL);
}

void record_store_open(void (*found)(struct record *r))
{
	struct error err;

	found_record = found;
	record_db_init();
	backup_schedule_init(flush_now);
	int rc = load(&err);
	bool is_open = rc == 0 && record_db_open(), has_records = flush.records.count;

	deliver_loaded(rc < 0 ? &err : NULL);
	if (is_open)
		state = CURRENT;
	if (is_open && has_records)
		backup_schedule_note_change(); /* a backup may have been due at exit */
}

void record_store_take_over(void)
{
	if (is_committed)
		return;
	is_committed = true;
	if (state == BEHIND || is_flush_wanted)
		begin_flush();
}

void record_store_close(void)
{
	AUTO(records_free) struct records all = { 0 };
	struct error err;

	if (is_committed && state != UNREAD && !record_db_check()) {
		owner->collect(&all);
		if (record_db_rewrite(&all, &err) < 0)
			log_line("%s", err.message);
	}
	record_db_close();
}

int record_store_try(struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db", state_root.machine);
	int restoring = backup_check_restore(err);

	if (restoring)
		return MIN(restoring, 0);
	/* Damage affects the running build just as much, so it does not block an upgrade. */
	if (safe_open_check(path, &record_table_schema, err) < 0 &&
	    err->kind != ERR_DATABASE_DAMAGED)
		return -1;
	return 0;
}

static int write_record(void *context, struct error *err)
{
	struct write *w = context;

	pthread_mutex_lock(&lock);
	TAILQ_REMOVE(&waiting, w, entry);
	pthread_mutex_unlock(&lock);
	return w->is_delete ? record_db_delete(w->record.id, err) : record_db_save(&w->record, err);
}

static void on_written(void *context, const struct error *err)
{
	AUTO(freep) struct write *w = context;
	bool is_refusable = w->done || w->record.life.state == LIFE_STARTING;

	record_free(&w->record);
	if (err)
		all_failures_undone = is_refusable && (all_failures_undone || state == CURRENT);
	else
		backup_schedule_note_change();
	if (err && state == CURRENT) {
		state = BEHIND;
		retry_later();
	}
	if (!w->done)
		return;
	if (!err)
		w->done(w->context, NULL);
	else if (w->was_unread)
		w->done(w->context, &problem);
	else
		record_store_flush(w->done, w->context);
}

static void queue_write(struct write request)
{
	struct write *w = xcalloc(1, sizeof *w);

	*w = request;
	w->flushes_before = flushes;
	w->was_unread = state == UNREAD;
	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&waiting, w, entry);
	pthread_mutex_unlock(&lock);
	disk_run(write_record, on_written, w);
}

/* Put r in place of the record in the terminal's last queued save, if there is one. A save from
 * before the latest flush cannot be used: that flush would overwrite it with an older copy. */
static bool replace_queued_save(const struct record *r)
{
	pthread_mutex_lock(&lock);
	struct write *w = TAILQ_LAST(&waiting, writes);

	while (w && !streq(w->record.id, r->id))
		w = TAILQ_PREV(w, writes, entry);
	bool is_possible = w && !w->is_delete && !w->done && w->flushes_before == flushes;
	if (is_possible) {
		record_free(&w->record);
		w->record = record_dup(r);
	}
	pthread_mutex_unlock(&lock);
	return is_possible;
}

void record_store_save(const struct record *r, job_done *done, void *context)
{
	if (done || !replace_queued_save(r))
		queue_write((struct write){
		        .record = record_dup(r), .done = done, .context = context });
}

void record_store_delete(const struct record *r, job_done *done, void *context)
{
	queue_write((struct write){
	        .record = record_dup(r), .is_delete = true, .done = done, .context = context });
}
