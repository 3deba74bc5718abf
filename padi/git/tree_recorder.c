/* The event loop's half of a recorder. It runs one job at a time: a snapshot, which answers every
 * request that was made before it started, or else a trim. A recorder that is freed during a job
 * lives on until that job ends. */
#include "padi/base/path_queue.h"
#include "padi/git/snapshot_scanner.h"
#include "padi/git/tree_snapshot.h"
#include "proto/lib/clock.h"
#include "proto/lib/loop.h"

struct snapshot_request {
	TAILQ_ENTRY(snapshot_request) entry;
	tree_snapshot_done *done;
	void *context;
};
TAILQ_HEAD(snapshot_requests, snapshot_request);

struct tree_recorder {
	struct snapshot_requests waiting, started;
	struct snapshot_changes changes;
	struct timer start_timer;
	struct strv kept_trees; /* the latest snapshot at the last trim, and all since */
	bool is_trim_wanted, is_busy;

	/* These belong to the job while is_busy. */
	struct snapshot_scanner scanner;
	struct snapshot_changes scanned_changes;
	struct strv trim_keeps;
	struct tree_snapshot snapshot;
};

void tree_snapshot_free(struct tree_snapshot *s)
{
	free(s->top);
	free(s->tree);
	*s = (struct tree_snapshot){ 0 };
}

struct tree_snapshot tree_snapshot_dup(const struct tree_snapshot *s)
{
	return (struct tree_snapshot){ xstrdup(s->top), xstrdup(s->tree), s->began_at,
		                       s->ended_at };
}

static void free_requests(struct snapshot_requests *requests)
{
	struct snapshot_request *request, *next;

	TAILQ_FOREACH_SAFE(request, requests, entry, next)
		free(request);
}

static void destroy(struct tree_recorder *r)
{
	free_requests(&r->waiting);
	free_requests(&r->started);
	timer_free(&r->start_timer);
	snapshot_scanner_free(&r->scanner);
	snapshot_changes_clear(&r->changes);
	strv_free(&r->kept_trees);
	free(r);
}

static void finish_job(struct tree_recorder *r)
{
	snapshot_changes_clear(&r->scanned_changes);
	strv_free(&r->trim_keeps);
	tree_snapshot_free(&r->snapshot);
	r->is_busy = false;
	if (r->scanner.is_cancelled)
		destroy(r);
	else if (r->is_trim_wanted || !TAILQ_EMPTY(&r->waiting))
		timer_ensure(&r->start_timer, 0);
}

static int take_snapshot(void *context, struct error *err)
{
	struct tree_recorder *r = context;

	if (snapshot_scanner_take(&r->scanner, &r->scanned_changes, &r->snapshot.tree, err) < 0)
		return -1;
	r->snapshot.top = xstrdup(r->scanner.repo.top);
	r->snapshot.ended_at = clock_epoch_ms();
	return 0;
}

static void on_snapshot(void *context, const struct error *err)
{
	struct tree_recorder *r = context;
	struct strv *kept = &r->kept_trees;
	struct snapshot_request *request, *next;

	/* If the job was refused, the changes that it was given have not been looked at. */
	if (err)
		snapshot_changes_add(&r->changes, &(struct file_change){ 0 });
	else if (!kept->count || !streq(kept->items[kept->count - 1], r->snapshot.tree))
		strv_add(kept, r->snapshot.tree);
	TAILQ_FOREACH_SAFE(request, &r->started, entry, next) {
		if (!r->scanner.is_cancelled)
			request->done(request->context, err ? NULL : &r->snapshot, err);
		free(request);
	}
	TAILQ_INIT(&r->started);
	finish_job(r);
}

static int trim_store(void *context, struct error *err)
{
	struct tree_recorder *r = context;

	return snapshot_scanner_trim(&r->scanner, &r->trim_keeps, err);
}

static void on_trimmed(void *context, const struct error *err UNUSED)
{
	finish_job(context);
}

static void start_job(void *context)
{
	struct tree_recorder *r = context;

	if (r->is_busy)
		return;
	if (!TAILQ_EMPTY(&r->waiting)) {
		r->is_busy = true;
		r->snapshot.began_at = clock_epoch_ms();
		inotify_set_drain();
		r->scanned_changes = r->changes;
		r->changes = (struct snapshot_changes){ 0 };
		TAILQ_CONCAT(&r->started, &r->waiting, entry);
		path_queue_run(r->scanner.directory, take_snapshot, on_snapshot, r);
		return;
	}
	r->is_busy = r->is_trim_wanted && snapshot_scanner_wants_trim(&r->scanner);
	r->is_trim_wanted = false;
	if (r->is_busy) {
		r->trim_keeps = strv_copy(&r->kept_trees);
		job_spawn(trim_store, on_trimmed, r);
	}
}

static void on_change(void *context, const struct file_change *change)
{
	struct tree_recorder *r = context;

	snapshot_changes_add(&r->changes, change);
}

struct tree_recorder *tree_recorder_new(const char *folder, const char *directory)
{
	struct tree_recorder *r = xcalloc(1, sizeof *r);

	TAILQ_INIT(&r->waiting);
	TAILQ_INIT(&r->started);
	timer_init(&r->start_timer, start_job, r);
	r->scanner.folder = xstrdup(folder);
	r->scanner.directory = xstrdup(directory);
	r->scanner.watches = inotify_set_new(on_change, r);
	return r;
}

void tree_recorder_free(struct tree_recorder *r)
{
	if (!r)
		return;
	r->scanner.is_cancelled = true;
	if (!r->is_busy)
		destroy(r);
}

void tree_recorder_take(struct tree_recorder *r, tree_snapshot_done *done, void *context)
{
	struct snapshot_request *request = xcalloc(1, sizeof *request);

	*request = (struct snapshot_request){ .done = done, .context = context };
	TAILQ_INSERT_TAIL(&r->waiting, request, entry);
	timer_ensure(&r->start_timer, 0);
}

void tree_recorder_trim(struct tree_recorder *r)
{
	AUTO(strv_free) struct strv trees = r->kept_trees;

	r->kept_trees = (struct strv){ 0 };
	/* Before its first snapshot, a recorder does not know which one in the folder is the
	 * latest. */
	if (!trees.count)
		return;
	strv_add(&r->kept_trees, trees.items[trees.count - 1]);
	r->is_trim_wanted = true;
	timer_ensure(&r->start_timer, 0);
}
