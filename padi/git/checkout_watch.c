#include "padi/git/checkout_watch.h"

#include <sys/inotify.h>

#include "padi/git/dirty_count.h"
#include "padi/git/pr_poller.h"
#include "proto/lib/clock.h"

enum {
	HEAD_QUIET_MS = 2,
	EDIT_QUIET_MS = 8,
	/* Long enough for one git command to write the index and then HEAD. */
	FULL_SCAN_QUIET_MS = 40,
	INDEX_LOCK_WAIT_MS = 500,
	/* An older index.lock belongs to a git that waits for an editor, or was left behind. */
	INDEX_LOCK_AGE_MAX_MS = 10000,
	RETRY_MS = 1000,
	REFRESH_MS = 5000,
};

/* In each part, the job's thread owns `run` while it runs. The loop owns everything else. */
struct checkout_watch {
	TAILQ_ENTRY(checkout_watch) entry;
	struct repo_layout repo;
	unsigned references;
	loop_fn *changed;
	bool networked; /* changes that other machines make cause no events */
	struct checkout_version version;

	struct {
		struct debounced_job job;
		struct inotify_set *watches;
		struct head current;
		bool may_have_moved;
		unsigned failures;
		struct {
			struct head result;
			bool may_have_moved, networked;
		} run;
	} head;
	struct {
		struct debounced_job job;
		struct head_distance current;
		struct {
			char *ours, *theirs;
			struct head_distance result;
		} run;
	} distance;
	struct {
		struct debounced_job job;
		struct dirty_changes changes; /* since the last scan started */
		int64_t count;                /* -1 if unknown */
		unsigned failures;
		int64_t scans, locked_until_ms;
		struct {
			struct dirty_count counter;
			struct dirty_changes changes;
			int64_t result;
		} run;
	} dirty;
	struct pr_poller pr;
};

static TAILQ_HEAD(, checkout_watch) checkouts = TAILQ_HEAD_INITIALIZER(checkouts);

/* Whether the test holds for any of the jobs that read the repository. */
static bool any_job(const struct checkout_watch *c, bool (*test)(const struct debounced_job *job))
{
	return test(&c->head.job) || test(&c->distance.job) || test(&c->dirty.job);
}

struct checkout_watch *checkout_watch_ref(struct checkout_watch *c)
{
	if (c)
		c->references++;
	return c;
}

/* A checkout whose job hangs stays in the list, so that a new reference starts no second thread. */
void checkout_watch_unref(struct checkout_watch *c)
{
	if (!c || --c->references || any_job(c, debounced_job_is_running) ||
	    debounced_job_is_running(&c->pr.job))
		return;
	TAILQ_REMOVE(&checkouts, c, entry);
	debounced_job_free(&c->head.job);
	debounced_job_free(&c->distance.job);
	debounced_job_free(&c->dirty.job);
	pr_poller_free(&c->pr);
	inotify_set_free(c->head.watches);
	dirty_count_free(&c->dirty.run.counter);
	dirty_count_clear_changes(&c->dirty.changes);
	head_free(&c->head.current);
	repo_layout_free(&c->repo);
	free(c);
}

static void bump_version(struct checkout_watch *c, bool index_too)
{
	static int64_t last;

	last = MAX(last + 1, clock_epoch_ms() * 1000);
	c->version.version = last;
	if (index_too)
		c->version.index_version = last;
}

/* The unref frees a checkout whose last reference was dropped while one of its jobs ran. */
static void notify(void *context)
{
	struct checkout_watch *c = checkout_watch_ref(context);

	c->changed(c);
	checkout_watch_unref(c);
}

/* A failure is often a race with git, so the first one is retried. Without watches, poll. */
static void schedule_retry(struct debounced_job *job, const struct inotify_set *watches,
                           unsigned *failures, bool failed)
{
	*failures = failed ? *failures + 1 : 0;
	if (*failures == 1)
		debounced_job_poll(job, RETRY_MS);
	if (inotify_set_is_incomplete(watches))
		debounced_job_poll(job, debounced_job_poll_interval_ms(job));
}

static void on_tree_change(void *context, const struct file_change *change)
{
	struct checkout_watch *c = context;

	if (change->tags != DIRTY_COUNT_INDEX_LOCK) {
		if (!c->repo.top || !dirty_count_add_change(&c->dirty.changes, change))
			return;
		bool full = c->dirty.changes.needs_full_scan;
		c->dirty.job.next_is_heavy = full;
		debounced_job_note_change(&c->dirty.job, full ? FULL_SCAN_QUIET_MS : EDIT_QUIET_MS);
	} else if (!(change->mask & IN_CLOSE_WRITE)) {
		c->dirty.locked_until_ms =
		        change->mask & IN_CREATE ? clock_now_ms() + INDEX_LOCK_AGE_MAX_MS : 0;
	}
	/* A scan in the middle of a git command would only have to be done again. */
	debounced_job_postpone(&c->dirty.job,
	                       clock_now_ms() < c->dirty.locked_until_ms ? INDEX_LOCK_WAIT_MS : 0);
}

static void begin_scan(void *context)
{
	struct checkout_watch *c = context;

	c->dirty.run.changes = c->dirty.changes;
	c->dirty.changes = (struct dirty_changes){ 0 };
}

static int scan(void *context, struct error *err UNUSED)
{
	struct checkout_watch *c = context;

	c->dirty.run.result =
	        dirty_count_scan(&c->dirty.run.counter, &c->repo, &c->dirty.run.changes);
	return 0;
}

static void on_scanned(void *context, const struct error *err)
{
	struct checkout_watch *c = context;
	struct dirty_count *counter = &c->dirty.run.counter;

	bump_version(c, !c->dirty.run.changes.paths.count);
	dirty_count_clear_changes(&c->dirty.run.changes);
	counter->is_watched &= !err;
	c->dirty.count = err ? -1 : c->dirty.run.result;
	c->dirty.scans++;
	bool walk_failed = !counter->is_watched && !inotify_set_is_incomplete(counter->watches);
	schedule_retry(&c->dirty.job, counter->watches, &c->dirty.failures,
	               c->dirty.count < 0 || walk_failed);
	notify(c);
}

static void begin_distance(void *context)
{
	struct checkout_watch *c = context;

	c->distance.run.ours = xstrdup(c->head.current.commit);
	c->distance.run.theirs = xstrdup(c->head.current.upstream_commit);
}

static int count_distance(void *context, struct error *err UNUSED)
{
	struct checkout_watch *c = context;

	c->distance.run.result =
	        head_distance(&c->repo, c->distance.run.ours, c->distance.run.theirs);
	return 0;
}

static void on_distance_counted(void *context, const struct error *err)
{
	struct checkout_watch *c = context;

	if (streq_ptr(c->distance.run.ours, c->head.current.commit) &&
	    streq_ptr(c->distance.run.theirs, c->head.current.upstream_commit))
		c->distance.current = err ? HEAD_DISTANCE_UNKNOWN : c->distance.run.result;
	free(c->distance.run.ours);
	free(c->distance.run.theirs);
	notify(c);
}

static void update_distance(struct checkout_watch *c, const struct head *before,
                            const struct head *now)
{
	bool comparable = now->commit && now->upstream_commit;

	if (!comparable || streq(now->commit, now->upstream_commit)) {
		debounced_job_cancel(&c->distance.job);
		c->distance.current =
		        comparable ? (struct head_distance){ 0 } : HEAD_DISTANCE_UNKNOWN;
	} else if (c->distance.current.ahead < 0 || !streq_ptr(before->commit, now->commit) ||
	           !streq_ptr(before->upstream_commit, now->upstream_commit)) {
		if (!streq_ptr(before->branch, now->branch))
			c->distance.current = HEAD_DISTANCE_UNKNOWN;
		debounced_job_note_change(&c->distance.job, 0);
	}
}

static void on_head_change(void *context, const struct file_change *change)
{
	struct checkout_watch *c = context;

	c->head.may_have_moved |= change->tags & HEAD_MAY_HAVE_MOVED;
	debounced_job_note_change(&c->head.job, HEAD_QUIET_MS);
}

static void begin_head(void *context)
{
	struct checkout_watch *c = context;

	c->head.run.may_have_moved = c->head.may_have_moved;
	c->head.may_have_moved = false;
}

static int read_head(void *context, struct error *err)
{
	struct checkout_watch *c = context;

	c->head.run.networked = repo_layout_is_networked(&c->repo);
	if (head_read(&c->repo, c->head.watches, &c->head.run.result) < 0)
		return FAIL(err, ERR_GIT_FAILED, "cannot read HEAD");
	return 0;
}

static void on_head_read(void *context, const struct error *err)
{
	struct checkout_watch *c = context;
	AUTO(head_free) struct head before = c->head.current;
	struct head *now = &c->head.current;

	*now = c->head.run.result;
	c->head.run.result = (struct head){ 0 };
	c->networked = c->head.run.networked;
	/* Scan only now that the new branch has a watch, so that no commit is missed. */
	if (c->head.run.may_have_moved || !streq_ptr(before.commit, now->commit))
		on_tree_change(c, &(struct file_change){ 0 });
	if (!streq_ptr(before.upstream_commit, now->upstream_commit))
		bump_version(c, false);
	update_distance(c, &before, now);
	pr_poller_update(&c->pr, &before, now);
	schedule_retry(&c->head.job, c->head.watches, &c->head.failures, err);
	notify(c);
}

static struct checkout_watch *checkout_watch_new(const struct repo_layout *repo, loop_fn *changed)
{
	static struct debounced_job_kind head_jobs = {
		.begin = begin_head,
		.work = read_head,
		.done = on_head_read,
		.became_stale = notify,
		.slots.limit = 8,
		.slot_ms = 100,
	};
	static struct debounced_job_kind distance_jobs = {
		.begin = begin_distance,
		.work = count_distance,
		.done = on_distance_counted,
		.became_stale = notify,
		.slots.limit = 4,
		.slot_ms = 100,
	};
	static struct debounced_job_kind scan_jobs = {
		.begin = begin_scan,
		.work = scan,
		.done = on_scanned,
		.became_stale = notify,
		.slots.limit = 4,
		.slot_ms = 250,
	};
	struct checkout_watch *c = xcalloc(1, sizeof *c);

	c->repo = repo_layout_copy(repo);
	c->changed = changed;
	c->version.top = c->repo.top;
	bump_version(c, true);
	c->distance.current = HEAD_DISTANCE_UNKNOWN;
	c->dirty.count = -1;
	c->head.may_have_moved = true;
	c->head.watches = inotify_set_new(on_head_change, c);
	c->dirty.run.counter.watches = inotify_set_new(on_tree_change, c);
	debounced_job_init(&c->head.job, &head_jobs, c);
	debounced_job_init(&c->distance.job, &distance_jobs, c);
	debounced_job_init(&c->dirty.job, &scan_jobs, c);
	pr_poller_init(&c->pr, repo_layout_cwd(&c->repo), notify, c);
	debounced_job_note_change(&c->head.job, 0);
	TAILQ_INSERT_TAIL(&checkouts, c, entry);
	return c;
}

struct checkout_watch *checkout_watch_get(const struct repo_layout *repo, loop_fn *changed)
{
	struct checkout_watch *c;

	TAILQ_FOREACH(c, &checkouts, entry)
		if (repo_layout_equal(&c->repo, repo))
			break;
	/* The repository may have been deleted and created again, unseen by its old watches. */
	if (c && (!c->references || c->head.failures))
		on_head_change(c, &(struct file_change){ .tags = HEAD_MAY_HAVE_MOVED });
	return checkout_watch_ref(c ? c : checkout_watch_new(repo, changed));
}

void checkout_watch_refresh(struct checkout_watch *c)
{
	int64_t scan_age_ms = MAX(REFRESH_MS, debounced_job_poll_interval_ms(&c->dirty.job));

	if (c->networked || c->head.failures)
		debounced_job_refresh(&c->head.job, REFRESH_MS);
	if (c->repo.top && (c->networked || c->dirty.failures))
		debounced_job_refresh(&c->dirty.job, scan_age_ms);
	pr_poller_refresh(&c->pr);
}

bool checkout_watch_is_pending(const struct checkout_watch *c)
{
	return any_job(c, debounced_job_is_pending);
}

struct checkout_version checkout_watch_version(const struct checkout_watch *c)
{
	return c ? c->version : (struct checkout_version){ 0 };
}

static struct bytes repository_name(const char *root)
{
	struct bytes name = bytes_of(root[1] ? strrchr(root, '/') + 1 : root);

	if (name.len > 4 && !memcmp(name.ptr + name.len - 4, ".git", 4))
		name.len -= 4;
	return name;
}

void checkout_watch_describe(const struct checkout_watch *c, struct pack *out)
{
	if (!c || !c->head.current.branch) {
		pack_nil(out, "git");
		pull_request_describe(&(struct pull_request){ 0 }, out);
		return;
	}
	pack_map(out, "git");
	pack_str(out, "repoRoot", repo_layout_root(&c->repo));
	pack_text(out, "repoName", repository_name(c->repo.main_root));
	pack_str(out, "worktreePath", repo_layout_root(&c->repo));
	pack_str(out, "branch", c->head.current.branch);
	pack_bool(out, "isWorktree", repo_layout_is_linked(&c->repo));
	pack_str(out, "mainRepoRoot", c->repo.main_root);
	pack_str(out, "remoteUrl", c->head.current.url);
	pack_count(out, "dirty", c->dirty.count);
	pack_count(out, "ahead", c->distance.current.ahead);
	pack_count(out, "behind", c->distance.current.behind);
	if (any_job(c, debounced_job_is_stale))
		pack_bool(out, "stale", true);
	pack_end(out);
	pull_request_describe(&c->pr.current, out);
}

void checkout_watch_describe_costs(struct pack *out)
{
	const struct checkout_watch *c;

	TAILQ_FOREACH(c, &checkouts, entry) {
		pack_map(out, NULL);
		pack_str(out, "path", repo_layout_root(&c->repo));
		pack_int(out, "scans", c->dirty.scans);
		pack_int(out, "lastScanMs", c->dirty.job.last_run_ms);
		pack_str(out, "reader", c->dirty.scans ? "git" : NULL);
		pack_bool(out, "polled",
		          inotify_set_is_incomplete(c->dirty.run.counter.watches) ||
		                  inotify_set_is_incomplete(c->head.watches));
		pack_bool(out, "settled", !any_job(c, debounced_job_is_behind));
		pack_end(out);
	}
}
