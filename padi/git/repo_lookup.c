#include "padi/git/repo_lookup.h"

#include <sys/stat.h>

#include "padi/base/debounced_job.h"
#include "padi/base/text.h"
#include "padi/git/watches.h"

enum { QUIET_MS = 5, TRUSTED_MS = 30000 };

struct place {
	LIST_ENTRY(place) entry;
	char *directory;
	unsigned holders;
	void (*changed)(void *subject);
	struct checkout *checkout;
	bool searched;
	struct debounced_job lane;
	struct watches *watches;
	/* The job's. */
	struct layout found;
	bool may_return; /* it has been in a repository, or missing */
};

static LIST_HEAD(, place) places;

/* Where unrelated programs make files all day, each of which would wake us. The home is worth that
 * to a directory that may be cloned there again. */
static bool is_thoroughfare(const struct place *p, const char *folder)
{
	const char *home = getenv("HOME"), *rest = home ? path_below(home, folder) : NULL;
	struct stat st;

	if (stat(folder, &st) < 0 || (st.st_mode & S_ISVTX))
		return true;
	if (streq(folder, p->directory))
		return false;
	return streq(folder, "/") || (rest && (*rest || !p->may_return));
}

/* What makes a folder a repository. */
static void watch_essentials(struct place *p, const char *git_dir)
{
	watches_name(p->watches, git_dir, "objects");
	watches_name(p->watches, git_dir, "refs");
	watches_name(p->watches, git_dir, "commondir");
	watches_name(p->watches, git_dir, "HEAD");
}

/* A directory that a terminal is in makes no event of its own when it is deleted. From the top
 * down, so that none of the way can go or come unseen. */
static void watch_way_down(struct place *p)
{
	for (const char *slash = p->directory; (slash = strchr(slash + 1, '/'));) {
		AUTO(freep) char *folder = xstrndup(p->directory, (size_t)(slash - p->directory));
		AUTO(freep) char *next = xstrndup(slash + 1, strcspn(slash + 1, "/"));

		if (!is_thoroughfare(p, folder))
			watches_name(p->watches, folder, next);
	}
}

static void visit(void *context, const char *folder)
{
	struct place *p = context;
	AUTO(freep) char *dot_git = xasprintf("%s/.git", folder);

	if (is_thoroughfare(p, folder) && !layout_has(folder, ".git"))
		return;
	watches_name(p->watches, folder, ".git");
	if (streq(folder, p->directory))
		watch_essentials(p, folder);

	/* git makes the repository after the name that leads to it. */
	AUTO(freep) char *link = layout_read_line(folder, ".git");
	if (link && starts_with(link, "gitdir: ")) {
		free(dot_git);
		dot_git = xasprintf("%s/%s", link[8] == '/' ? "" : folder, link + 8);
	}
	if (link || layout_has(folder, ".git"))
		watches_file(p->watches, folder, ".git", 0);
	watch_essentials(p, dot_git);
}

static int search(void *context, struct error *err UNUSED)
{
	struct place *p = context;

	watches_begin(p->watches);
	p->may_return |= !layout_has(p->directory, ".");
	if (*p->directory)
		watch_way_down(p);
	p->may_return |= layout_find(p->directory, visit, p, &p->found) == 0;
	watches_end(p->watches);
	return 0;
}

static void collect(struct place *p)
{
	if (p->holders)
		return;
	checkout_release(p->checkout);
	p->checkout = NULL;
	p->searched = false;
	if (debounced_job_is_running(&p->lane))
		return;
	LIST_REMOVE(p, entry);
	debounced_job_free(&p->lane);
	watches_free(p->watches);
	free(p->directory);
	free(p);
}

static void on_searched(void *context, const struct error *err UNUSED)
{
	struct place *p = context;
	struct checkout *before = p->checkout;

	p->checkout = p->found.git_dir && p->holders ? checkout_hold(&p->found, p->changed) : NULL;
	p->searched = true;
	layout_free(&p->found);
	if (watches_are_blind(p->watches))
		debounced_job_poll(&p->lane, debounced_job_poll_interval_ms(&p->lane));
	p->changed(p);
	checkout_release(before);
	collect(p);
}

static void on_overdue(void *context)
{
	struct place *p = context;

	p->changed(p);
}

static void on_change(void *context, const struct change *change UNUSED)
{
	struct place *p = context;

	debounced_job_note_change(&p->lane, QUIET_MS);
}

struct place *place_hold(const char *directory, void (*changed)(void *subject))
{
	static struct debounced_job_kind searches = {
		.work = search,
		.done = on_searched,
		.became_stale = on_overdue,
		.slots.limit = 8,
		.slot_ms = 100,
	};
	struct place *p;

	LIST_FOREACH(p, &places, entry)
		if (streq(p->directory, directory))
			break;
	if (!p) {
		p = xcalloc(1, sizeof *p);
		p->directory = xstrdup(directory);
		p->changed = changed;
		p->watches = watches_new(on_change, p);
		LIST_INSERT_HEAD(&places, p, entry);
		debounced_job_init(&p->lane, &searches, p);
		debounced_job_note_change(&p->lane, 0);
	}
	p->holders++;
	return p;
}

void place_release(struct place *p)
{
	if (!p)
		return;
	p->holders--;
	collect(p);
}

void place_touch(struct place *p)
{
	debounced_job_refresh(&p->lane, TRUSTED_MS);
}

const char *place_directory(const struct place *p)
{
	return p->directory;
}

struct checkout *place_checkout(const struct place *p)
{
	return p->checkout;
}

bool place_is_settled(const struct place *p)
{
	return p->searched || debounced_job_is_stale(&p->lane);
}

bool place_is_pending(const struct place *p)
{
	return debounced_job_is_pending(&p->lane);
}
