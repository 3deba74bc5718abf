/* Purges run in rounds. A round serves all the requests made before it began, so that a thousand
 * kills cost few rewrites. Its steps:
 *
 *   1. delete the terminals' logs and other files, which also makes room on a full disk
 *   2. flush padi.db
 *   3. write watch.db anew
 *   4. write padi.db and its copies anew */
#include "padi/terminal/purge.h"

#include "padi/base/disk_warning.h"
#include "padi/base/state_root.h"
#include "padi/db/backup_purge.h"
#include "padi/db/env_file.h"
#include "padi/db/record_db.h"
#include "padi/db/record_store.h"
#include "padi/db/screen_file.h"
#include "padi/db/turn_files.h"
#include "padi/shell/install.h"
#include "padi/terminal/log_removal.h"
#include "padi/terminal/terminal.h"
#include "proto/endpoint/tmux_paths.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

/* The pause between rounds that no client waits for. Once the limit on exited terminals is reached,
 * every exit removes one, and a round for each would hold up every create. */
enum { GAP_MS = 2000 };

struct purge_request {
	TAILQ_ENTRY(purge_request) entry;
	char id[ID_SIZE]; /* empty for purge_old_versions */
	job_done *done;
	void *context;
};
TAILQ_HEAD(purge_requests, purge_request);

static struct purge_requests waiting = TAILQ_HEAD_INITIALIZER(waiting);
static loop_fn begin_round;
static struct timer timer = { .fn = begin_round };
static purge_events_fn *purge_events;
static bool is_due; /* a request is waiting for its first try */
static bool is_hurried, is_running;
static int64_t allowed_ms; /* the earliest start of a round that is not hurried */

static struct {
	struct purge_requests requests;
	struct strv ids; /* sorted */
	bool has_old_versions, has_flushed;
	struct error failure; /* ERR_NONE if there is none */
} current = { .requests = TAILQ_HEAD_INITIALIZER(current.requests) };

static void note_failure(const struct error *err)
{
	if (err && !current.failure.kind)
		current.failure = *err;
}

static void schedule(void)
{
	if (!is_running && !TAILQ_EMPTY(&waiting))
		timer_start(&timer, is_hurried ? 0 : allowed_ms - clock_now_ms());
}

static void end_round(void *context UNUSED, const struct error *last)
{
	struct purge_request *r, *next;

	note_failure(last);
	const struct error *err = current.failure.kind ? &current.failure : NULL;

	if (!err)
		disk_warning_clear(WARNING_PURGE);
	is_running = false;
	allowed_ms = clock_now_ms() + GAP_MS;
	strv_free(&current.ids);
	TAILQ_FOREACH_SAFE(r, &current.requests, entry, next) {
		TAILQ_REMOVE(&current.requests, r, entry);
		if (err && !r->done) {
			if (current.has_flushed) /* else the record store has its own warning */
				disk_warning_set(
				        WARNING_PURGE,
				        "removed terminals or values of --env may still be on the "
				        "disk: %s. padi tries again by itself",
				        err->message);
			TAILQ_INSERT_TAIL(&waiting, r, entry);
			continue;
		}
		if (r->done)
			r->done(r->context, err);
		free(r);
	}
	schedule();
}

/* padi.db comes first: if padi is then killed, the next one finds an old copy and purges again. */
static int rewrite_databases(void *context UNUSED, struct error *err)
{
	struct error ignored;
	int rc = record_db_compact(err);

	return backup_purge(&current.ids, rc < 0 ? &ignored : err) < 0 ? -1 : rc;
}

static void on_watches_purged(void *context UNUSED, const struct error *err)
{
	note_failure(err);
	disk_run(rewrite_databases, end_round, NULL);
}

static void on_records_flushed(void *context UNUSED, const struct error *err)
{
	if (err) {
		current.failure = *err;
		end_round(NULL, err);
		return;
	}
	current.has_flushed = true;
	purge_events(&current.ids, current.has_old_versions, on_watches_purged);
}

static int delete_own_files(void *context UNUSED, struct error *err)
{
	int outcome = 0;

	for (size_t i = 0; i < current.ids.count; i++) {
		const char *id = current.ids.items[i];
		AUTO(freep)
		char *tmux = xasprintf("%s/" TMUX_STATE_FOLDER "/%s", state_root.machine, id);
		int rc;

		file_remove_tree(tmux);
		if (env_file_remove(id, err) < 0)
			outcome = -1;
		if (turn_files_remove(id, err) < 0)
			outcome = -1;
		if ((rc = screen_file_remove(id)) < 0 || (rc = shell_remove_scripts(id)) < 0)
			outcome = FAIL(err, ERR_SYSTEM, "cannot write to %s: %s",
			               state_root.machine, strerror(-rc));
	}
	return outcome;
}

static void on_own_files_deleted(void *context UNUSED, const struct error *err)
{
	note_failure(err);
	record_store_flush(on_records_flushed, NULL);
}

static void on_logs_deleted(void *context UNUSED, const struct error *err)
{
	note_failure(err);
	disk_run(delete_own_files, on_own_files_deleted, NULL);
}

static void begin_round(void *context UNUSED)
{
	const struct purge_request *r;

	is_due = is_hurried = false;
	is_running = true;
	current.has_old_versions = current.has_flushed = false;
	current.failure.kind = ERR_NONE;
	TAILQ_CONCAT(&current.requests, &waiting, entry);
	TAILQ_FOREACH(r, &current.requests, entry) {
		if (!*r->id)
			current.has_old_versions = true;
		else if (!terminal_find(r->id)) /* a retried create may have its id again */
			strv_add(&current.ids, r->id);
	}
	strv_sort(&current.ids);
	log_removal_run(&current.ids, on_logs_deleted);
}

void purge_init(purge_events_fn *fn)
{
	purge_events = fn;
}

void purge_terminal(const char *id, job_done *done, void *context)
{
	struct purge_request *r = xcalloc(1, sizeof *r);

	*r = (struct purge_request){ .done = done, .context = context };
	id_copy(r->id, id);
	TAILQ_INSERT_TAIL(&waiting, r, entry);
	is_due = true;
	schedule();
}

void purge_hurry(void)
{
	is_hurried = is_due;
	schedule();
}

static int find_old_versions(void *context, struct error *err UNUSED)
{
	*(bool *)context = backup_purge_has_old();
	return 0;
}

static void on_old_versions_found(void *context, const struct error *err UNUSED)
{
	if (*(bool *)context)
		purge_terminal("", NULL, NULL);
}

/* The flush waits for any migration, which leaves a copy of the old version behind. */
static void on_first_flush(void *context UNUSED, const struct error *err)
{
	static bool has_old;

	if (err)
		purge_terminal("", NULL, NULL);
	else
		disk_run(find_old_versions, on_old_versions_found, &has_old);
}

void purge_old_versions(void)
{
	record_store_flush(on_first_flush, NULL);
}

bool purge_is_busy(void)
{
	return is_due || is_running;
}
