#include "padi/authored/ledger.h"

#include <pthread.h>

#include "padi/authored/backup.h"
#include "padi/authored/database.h"
#include "padi/authored/schema.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/loop.h"

/* A backup is taken 5 s after a change, and at most every 10 minutes. Both go by the idle minute,
 * so that a padi that leaves when idle has had time for one. */
enum { BACKUP_DELAYS_PER_IDLE = 12, BACKUP_GAP_IDLES = 10 };

struct write {
	TAILQ_ENTRY(write) entry;
	struct record record;
	bool delete;
	job_done *done;
	void *context;
};

/* These are settled before the disk thread has any work. */
static struct database *database;
static struct error problem;
static char *folder;

/* Those that the disk's thread has not begun. It leaves their records alone until it does. */
static TAILQ_HEAD(writes, write) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct watch backup_due;
static int64_t backed_up_at;

/* While the database is being opened. */
static void (*found_record)(struct record *r);
static bool has_records;

static char *path_in(const char *machine_folder)
{
	return xasprintf("%s/padi.db", machine_folder);
}

/* Blocks. */
static void add_remedy(const struct error *cause, struct error *out)
{
	bool is_damaged = streq(cause->kind, "database-damaged");
	AUTO(freep) char *newest = is_damaged ? backup_newest(folder, NULL) : NULL;
	AUTO(freep)
	char *way_back =
	        newest ? xasprintf("Copy the newest backup, %s, to padi.db.restore beside it",
	                           newest)
	               : NULL;
	const char *remedy = way_back                               ? way_back
	                     : is_damaged                           ? "Move it aside"
	                     : streq(cause->kind, "database-newer") ? "Change to that newer kolu"
	                                                            : "Mend that";

	error_set(out, cause->kind,
	          "%s. Running terminals are unharmed. %s, then run `kolu upgrade --force`",
	          cause->message, remedy);
}

static int take_backup(void *context UNUSED, struct error *err)
{
	struct error cause;

	if (backup_take(folder, clock_epoch_ms(), &cause) == 0)
		return 0;
	add_remedy(&cause, err);
	return -1;
}

static void on_backed_up(void *context UNUSED, const struct error *err)
{
	if (err)
		log_line("no backup was taken: %s", err->message);
}

static void on_backup_due(void *context UNUSED)
{
	backed_up_at = clock_epoch_ms();
	disk_run(take_backup, on_backed_up, NULL);
}

static void want_backup(void)
{
	int64_t idle_ms = loop_idle_exit_ms(), since_ms = MAX(clock_epoch_ms() - backed_up_at, 0);

	timer_ensure(&backup_due,
	             MAX(idle_ms / BACKUP_DELAYS_PER_IDLE, idle_ms * BACKUP_GAP_IDLES - since_ms));
}

static void on_found(struct record *r)
{
	has_records = true;
	found_record(r);
}

void ledger_open(const char *machine_folder, void (*found)(struct record *r))
{
	AUTO(freep) char *path = path_in(machine_folder);
	struct error err;

	folder = xstrdup(machine_folder);
	found_record = found;
	timer_init(&backup_due, on_backup_due, NULL);
	if (backup_restore(folder, &err) < 0)
		log_line("%s", err.message);
	database = database_open(path, on_found, &err);
	if (!database) {
		add_remedy(&err, &problem);
		log_line("%s", problem.message);
		return;
	}
	free(backup_newest(folder, &backed_up_at));
	if (has_records)
		want_backup(); /* the last padi may have gone with one due */
}

void ledger_close(void)
{
	database_close(database);
	database = NULL;
}

int ledger_try(const char *machine_folder, struct error *err)
{
	AUTO(freep) char *path = path_in(machine_folder);
	int restoring = backup_try_restore(machine_folder, err);

	if (restoring)
		return MIN(restoring, 0);
	/* Damage is as bad for the running build, so it need not stand in an upgrade's way. */
	if (schema_try(path, &padi_schema, err) < 0 && !streq(err->kind, "database-damaged"))
		return -1;
	return 0;
}

const struct error *ledger_problem(void)
{
	return database ? NULL : &problem;
}

static int write_record(void *context, struct error *err)
{
	struct write *w = context;
	struct error cause;

	pthread_mutex_lock(&lock);
	TAILQ_REMOVE(&waiting, w, entry);
	pthread_mutex_unlock(&lock);

	if (!database) {
		*err = problem;
		return -1;
	}
	if ((w->delete ? database_delete(database, w->record.id, &cause)
	               : database_save(database, &w->record, &cause)) == 0)
		return 0;
	*err = cause;
	if (streq(cause.kind, "database-damaged"))
		add_remedy(&cause, err);
	return -1;
}

static void on_written(void *context, const struct error *err)
{
	struct write *w = context;

	if (!err)
		want_backup();
	if (w->done)
		w->done(w->context, err);
	else if (err && database)
		log_line("%s: %s", w->record.id, err->message);
	record_free(&w->record);
	free(w);
}

static void submit(struct write job)
{
	struct write *w = xcalloc(1, sizeof *w);

	*w = job;
	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&waiting, w, entry);
	pthread_mutex_unlock(&lock);
	disk_run(write_record, on_written, w);
}

/* Put r in place of what the terminal's last write would save, if that is still waiting. */
static bool amend(const struct record *r)
{
	struct write *w;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH_REVERSE(w, &waiting, writes, entry)
	if (streq(w->record.id, r->id))
		break;
	bool is_possible = w && !w->delete &&!w->done;
	if (is_possible) {
		record_free(&w->record);
		w->record = record_dup(r);
	}
	pthread_mutex_unlock(&lock);
	return is_possible;
}

void ledger_save(const struct record *r, job_done *done, void *context)
{
	if (done || !amend(r))
		submit((struct write){ .record = record_dup(r), .done = done, .context = context });
}

void ledger_delete(const struct record *r, job_done *done, void *context)
{
	submit((struct write){
	        .record = record_dup(r), .delete = true, .done = done, .context = context });
}

static int flush(void *context UNUSED, struct error *err)
{
	if (database)
		return database_sync(database, err);
	*err = problem;
	return -1;
}

void ledger_flush(job_done *done, void *context)
{
	disk_run(flush, done, context);
}
