#include "padi/sensors/git/place.h"

#include <errno.h>
#include <sys/stat.h>

#include "padi/sensors/git/lane.h"
#include "padi/sensors/git/watches.h"

enum { QUIET_MS = 5, TRUSTED_MS = 30000 };

struct place {
	LIST_ENTRY(place) entry;
	char *directory;
	unsigned holders;
	void (*changed)(void *subject);
	struct checkout *checkout;
	bool searched;
	struct lane lane;
	struct watches *watches;
	struct layout found; /* the job's */
};

static LIST_HEAD(, place) places;

/* Where unrelated programs make files all day, each of which would wake us. */
static bool is_thoroughfare(const struct place *p, const char *folder)
{
	const char *home = getenv("HOME");
	struct stat st;

	if (stat(folder, &st) < 0 || (st.st_mode & S_ISVTX))
		return true;
	return !streq(folder, p->directory) &&
	       (streq(folder, "/") || (home && path_below(home, folder)));
}

/* What makes a folder a repository. */
static void watch_essentials(struct place *p, const char *git_dir)
{
	watches_name(p->watches, git_dir, "objects");
	watches_name(p->watches, git_dir, "refs");
	watches_name(p->watches, git_dir, "commondir");
	watches_name(p->watches, git_dir, "HEAD");
}

static void watch_way_down(struct place *p, const char *folder)
{
	const char *rest = path_below(p->directory, folder);
	AUTO(freep) char *next = rest && *rest ? xstrndup(rest, strcspn(rest, "/")) : NULL;

	if (next)
		watches_name(p->watches, folder, next);
}

static void visit(void *context, const char *folder)
{
	struct place *p = context;
	AUTO(freep) char *dot_git = xasprintf("%s/.git", folder);

	if (is_thoroughfare(p, folder) && !layout_has(folder, ".git"))
		return;
	watches_name(p->watches, folder, ".git");
	watch_way_down(p, folder);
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

/* A directory that has been deleted may be made again. */
static void await_return(struct place *p)
{
	AUTO(freep) char *folder = xstrdup(p->directory);
	struct stat st;

	for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
		*slash = 0;
		if (stat(folder, &st) < 0)
			continue;
		if (!(st.st_mode & S_ISVTX))
			watch_way_down(p, folder);
		return;
	}
}

static int search(void *context, struct error *err UNUSED)
{
	struct place *p = context;

	watches_begin(p->watches);
	if (!layout_has(p->directory, "."))
		await_return(p);
	if (layout_find(p->directory, visit, p, &p->found) < 0 && !layout_has(p->directory, "."))
		await_return(p);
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
	if (lane_is_running(&p->lane))
		return;
	LIST_REMOVE(p, entry);
	lane_free(&p->lane);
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
		lane_poll(&p->lane, lane_poll_interval_ms(&p->lane));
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

	lane_stir(&p->lane, QUIET_MS);
}

struct place *place_hold(const char *directory, void (*changed)(void *subject))
{
	static struct lane_kind searches = {
		.work = search,
		.done = on_searched,
		.overdue = on_overdue,
		.crowd_max = 8,
		.crowd_ms = 100,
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
		lane_init(&p->lane, &searches, p);
		lane_stir(&p->lane, 0);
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
	lane_refresh(&p->lane, TRUSTED_MS);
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
	return p->searched || lane_is_stale(&p->lane);
}

bool place_is_pending(const struct place *p)
{
	return lane_is_pending(&p->lane);
}
