/* The branch, its distance from upstream, the dirty count and the pull request each have a lane, so
 * that the slow never delay the quick. */
#include "padi/git/checkout.h"

#include <sys/inotify.h>

#include "padi/base/text.h"
#include "padi/git/pull.h"
#include "padi/git/scanner.h"
#include "proto/lib/clock.h"

enum {
	HEAD_QUIET_MS = 2,
	EDIT_QUIET_MS = 8,
	/* Long enough for one git command to write the index and then HEAD. */
	WHOLE_QUIET_MS = 40,
	HOLD_MS = 500,
	LOCK_HEEDED_MS = 10000, /* an older one waits for an editor, or was left behind */
	RETRY_MS = 1000,
	UNWATCHED_MS = 5000,
};

struct checkout {
	TAILQ_ENTRY(checkout) entry;
	struct layout layout;
	unsigned holders;
	void (*changed)(void *subject);
	bool networked; /* other machines' changes make no events */
	struct edition edition;

	struct {
		struct debounced_job lane;
		struct watches *watches;
		struct head shown;
		bool moved;
		unsigned failures;
		struct {
			struct head read;
			bool moved, networked;
		} job;
	} head;
	struct {
		struct debounced_job lane;
		int64_t ahead, behind; /* -1 if unknown */
		struct {
			char *ours, *theirs;
			int64_t ahead, behind;
		} job;
	} distance;
	struct {
		struct debounced_job lane;
		struct changes changes;
		int64_t count; /* -1 if unknown */
		unsigned failures;
		int64_t scans, locked_until_ms;
		struct {
			struct scanner scanner;
			struct changes changes;
			int64_t count;
		} job;
	} dirt;
	struct pull pull;
};

static TAILQ_HEAD(, checkout) checkouts = TAILQ_HEAD_INITIALIZER(checkouts);

/* One that hangs stays listed, so that whoever returns to it starts no second thread. */
static void collect(struct checkout *c)
{
	if (c->holders || debounced_job_is_running(&c->head.lane) ||
	    debounced_job_is_running(&c->distance.lane) ||
	    debounced_job_is_running(&c->dirt.lane) || debounced_job_is_running(&c->pull.lane))
		return;
	TAILQ_REMOVE(&checkouts, c, entry);
	debounced_job_free(&c->head.lane);
	debounced_job_free(&c->distance.lane);
	debounced_job_free(&c->dirt.lane);
	pull_free(&c->pull);
	watches_free(c->head.watches);
	watches_free(c->dirt.job.scanner.watches);
	scanner_free(&c->dirt.job.scanner);
	changes_free(&c->dirt.changes);
	head_free(&c->head.shown);
	layout_free(&c->layout);
	free(c);
}

static void advance(struct checkout *c, bool whole)
{
	static int64_t last;

	last = MAX(last + 1, clock_epoch_ms() * 1000);
	c->edition.version = last;
	if (whole)
		c->edition.index_version = last;
}

static void publish(void *context)
{
	struct checkout *c = context;

	c->holders++;
	c->changed(c);
	checkout_release(c);
}

/* A failure is often a race with git, so it is tried once more unasked. */
static void plan_next(struct debounced_job *lane, const struct watches *watches, unsigned *failures,
                      bool failed)
{
	*failures = failed ? *failures + 1 : 0;
	if (*failures == 1)
		debounced_job_poll(lane, RETRY_MS);
	if (watches_are_blind(watches))
		debounced_job_poll(lane, debounced_job_poll_interval_ms(lane));
}

static void on_dirt_change(void *context, const struct change *change)
{
	struct checkout *c = context;

	if (change->reasons != SCANNER_INDEX_LOCK) {
		if (!c->layout.top || !changes_add(&c->dirt.changes, change))
			return;
		c->dirt.lane.next_is_heavy = c->dirt.changes.whole;
		debounced_job_note_change(&c->dirt.lane,
		                          c->dirt.changes.whole ? WHOLE_QUIET_MS : EDIT_QUIET_MS);
	} else if (!(change->mask & IN_CLOSE_WRITE)) {
		c->dirt.locked_until_ms =
		        change->mask & IN_CREATE ? clock_now_ms() + LOCK_HEEDED_MS : 0;
	}
	/* A scan in the middle of a git command would only have to be done again. */
	debounced_job_postpone(&c->dirt.lane,
	                       clock_now_ms() < c->dirt.locked_until_ms ? HOLD_MS : 0);
}

static void begin_scan(void *context)
{
	struct checkout *c = context;

	c->dirt.job.changes = c->dirt.changes;
	c->dirt.changes = (struct changes){ 0 };
}

static int scan(void *context, struct error *err UNUSED)
{
	struct checkout *c = context;

	c->dirt.job.count = scanner_scan(&c->dirt.job.scanner, &c->layout, &c->dirt.job.changes);
	return 0;
}

static void on_scanned(void *context, const struct error *err)
{
	struct checkout *c = context;
	struct scanner *scanner = &c->dirt.job.scanner;

	advance(c, !c->dirt.job.changes.paths.count);
	changes_free(&c->dirt.job.changes);
	scanner->surveyed &= !err;
	c->dirt.count = err ? -1 : c->dirt.job.count;
	c->dirt.scans++;
	plan_next(&c->dirt.lane, scanner->watches, &c->dirt.failures,
	          c->dirt.count < 0 ||
	                  (!scanner->surveyed && !watches_are_blind(scanner->watches)));
	publish(c);
}

static void begin_measuring(void *context)
{
	struct checkout *c = context;

	c->distance.job.ours = xstrdup(c->head.shown.commit);
	c->distance.job.theirs = xstrdup(c->head.shown.upstream_commit);
	c->distance.job.ahead = c->distance.job.behind = -1;
}

static int measure(void *context, struct error *err UNUSED)
{
	struct checkout *c = context;

	head_distance(&c->layout, c->distance.job.ours, c->distance.job.theirs,
	              &c->distance.job.ahead, &c->distance.job.behind);
	return 0;
}

static void on_measured(void *context, const struct error *err UNUSED)
{
	struct checkout *c = context;

	if (same_text(c->distance.job.ours, c->head.shown.commit) &&
	    same_text(c->distance.job.theirs, c->head.shown.upstream_commit)) {
		c->distance.ahead = c->distance.job.ahead;
		c->distance.behind = c->distance.job.behind;
	}
	free(c->distance.job.ours);
	free(c->distance.job.theirs);
	publish(c);
}

static void follow_distance(struct checkout *c, const struct head *before, const struct head *now)
{
	bool comparable = now->commit && now->upstream_commit;

	if (!comparable || streq(now->commit, now->upstream_commit)) {
		debounced_job_cancel(&c->distance.lane);
		c->distance.ahead = c->distance.behind = comparable ? 0 : -1;
	} else if (c->distance.ahead < 0 || !same_text(before->commit, now->commit) ||
	           !same_text(before->upstream_commit, now->upstream_commit)) {
		if (!same_text(before->branch, now->branch))
			c->distance.ahead = c->distance.behind = -1;
		debounced_job_note_change(&c->distance.lane, 0);
	}
}

static void on_head_change(void *context, const struct change *change)
{
	struct checkout *c = context;

	c->head.moved |= change->reasons & HEAD_MAY_HAVE_MOVED;
	debounced_job_note_change(&c->head.lane, HEAD_QUIET_MS);
}

static void begin_reading(void *context)
{
	struct checkout *c = context;

	c->head.job.moved = c->head.moved;
	c->head.moved = false;
}

static int read_head(void *context, struct error *err)
{
	struct checkout *c = context;

	c->head.job.networked = layout_is_networked(&c->layout);
	if (head_read(&c->layout, c->head.watches, &c->head.job.read) < 0)
		return FAIL(err, ERR_GIT_FAILED, "cannot read HEAD");
	return 0;
}

static void on_head_read(void *context, const struct error *err)
{
	struct checkout *c = context;
	AUTO(head_free) struct head before = c->head.shown;

	c->head.shown = c->head.job.read;
	c->head.job.read = (struct head){ 0 };
	c->networked = c->head.job.networked;
	/* The scan comes after the reading, which has put a watch on the new branch. */
	if (c->head.job.moved || !same_text(before.commit, c->head.shown.commit))
		on_dirt_change(c, &(struct change){ 0 });
	if (!same_text(before.upstream_commit, c->head.shown.upstream_commit))
		advance(c, false);
	follow_distance(c, &before, &c->head.shown);
	pull_follow(&c->pull, &before, &c->head.shown);
	plan_next(&c->head.lane, c->head.watches, &c->head.failures, err);
	publish(c);
}

static struct checkout *checkout_new(const struct layout *layout, void (*changed)(void *subject))
{
	static struct debounced_job_kind readings = {
		.begin = begin_reading,
		.work = read_head,
		.done = on_head_read,
		.became_stale = publish,
		.slots.limit = 8,
		.slot_ms = 100,
	};
	static struct debounced_job_kind measurings = {
		.begin = begin_measuring,
		.work = measure,
		.done = on_measured,
		.became_stale = publish,
		.slots.limit = 4,
		.slot_ms = 100,
	};
	static struct debounced_job_kind scans = {
		.begin = begin_scan,
		.work = scan,
		.done = on_scanned,
		.became_stale = publish,
		.slots.limit = 4,
		.slot_ms = 250,
	};
	struct checkout *c = xcalloc(1, sizeof *c);

	c->layout = layout_copy(layout);
	c->changed = changed;
	c->edition.top = c->layout.top;
	advance(c, true);
	c->distance.ahead = c->distance.behind = c->dirt.count = -1;
	c->head.moved = true;
	c->head.watches = watches_new(on_head_change, c);
	c->dirt.job.scanner.watches = watches_new(on_dirt_change, c);
	debounced_job_init(&c->head.lane, &readings, c);
	debounced_job_init(&c->distance.lane, &measurings, c);
	debounced_job_init(&c->dirt.lane, &scans, c);
	pull_init(&c->pull, layout_directory(&c->layout), publish, c);
	debounced_job_note_change(&c->head.lane, 0);
	TAILQ_INSERT_TAIL(&checkouts, c, entry);
	return c;
}

struct checkout *checkout_hold(const struct layout *layout, void (*changed)(void *subject))
{
	struct checkout *c;

	TAILQ_FOREACH(c, &checkouts, entry)
		if (layout_equal(&c->layout, layout))
			break;
	/* It may have been deleted and made anew, unseen by its watches. */
	if (c && (!c->holders || c->head.failures))
		on_head_change(c, &(struct change){ .reasons = HEAD_MAY_HAVE_MOVED });
	return checkout_share(c ? c : checkout_new(layout, changed));
}

struct checkout *checkout_share(struct checkout *c)
{
	if (c)
		c->holders++;
	return c;
}

void checkout_release(struct checkout *c)
{
	if (!c)
		return;
	c->holders--;
	collect(c);
}

void checkout_touch(struct checkout *c)
{
	if (c->networked || c->head.failures)
		debounced_job_refresh(&c->head.lane, UNWATCHED_MS);
	if (c->layout.top && (c->networked || c->dirt.failures))
		debounced_job_refresh(
		        &c->dirt.lane,
		        MAX(UNWATCHED_MS, debounced_job_poll_interval_ms(&c->dirt.lane)));
	pull_touch(&c->pull);
}

bool checkout_is_pending(const struct checkout *c)
{
	return debounced_job_is_pending(&c->head.lane) ||
	       debounced_job_is_pending(&c->distance.lane) ||
	       debounced_job_is_pending(&c->dirt.lane);
}

struct edition checkout_edition(const struct checkout *c)
{
	return c ? c->edition : (struct edition){ 0 };
}

static struct bytes repository_name(const char *root)
{
	struct bytes name = bytes_of(root[1] ? strrchr(root, '/') + 1 : root);

	if (name.len > 4 && !memcmp(name.ptr + name.len - 4, ".git", 4))
		name.len -= 4;
	return name;
}

void checkout_describe(const struct checkout *c, struct pack *out)
{
	if (!c || !c->head.shown.branch) {
		pack_nil(out, "git");
		pull_request_describe(&(struct pull_request){ 0 }, out);
		return;
	}
	pack_map(out, "git");
	pack_str(out, "repoRoot", layout_root(&c->layout));
	pack_text(out, "repoName", repository_name(c->layout.main_root));
	pack_str(out, "worktreePath", layout_root(&c->layout));
	pack_str(out, "branch", c->head.shown.branch);
	pack_bool(out, "isWorktree", layout_is_linked(&c->layout));
	pack_str(out, "mainRepoRoot", c->layout.main_root);
	pack_str(out, "remoteUrl", c->head.shown.url);
	pack_count(out, "dirty", c->dirt.count);
	pack_count(out, "ahead", c->distance.ahead);
	pack_count(out, "behind", c->distance.behind);
	if (debounced_job_is_stale(&c->head.lane) || debounced_job_is_stale(&c->distance.lane) ||
	    debounced_job_is_stale(&c->dirt.lane))
		pack_bool(out, "stale", true);
	pack_end(out);
	pull_request_describe(&c->pull.shown, out);
}

void checkouts_describe_cost(struct pack *out)
{
	const struct checkout *c;

	TAILQ_FOREACH(c, &checkouts, entry) {
		const struct watches *tree = c->dirt.job.scanner.watches;

		pack_map(out, NULL);
		pack_str(out, "path", layout_root(&c->layout));
		pack_int(out, "scans", c->dirt.scans);
		pack_int(out, "lastScanMs", c->dirt.lane.last_run_ms);
		pack_str(out, "reader", c->dirt.scans ? "git" : NULL);
		pack_bool(out, "polled",
		          watches_are_blind(tree) || watches_are_blind(c->head.watches));
		pack_bool(out, "settled",
		          !debounced_job_is_behind(&c->head.lane) &&
		                  !debounced_job_is_behind(&c->distance.lane) &&
		                  !debounced_job_is_behind(&c->dirt.lane));
		pack_end(out);
	}
}
