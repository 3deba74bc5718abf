#include "padi/git/git_watch.h"

#include "padi/git/repo_lookup.h"
#include "proto/lib/list.h"

struct git_watch {
	LIST_ENTRY(git_watch) entry;
	loop_fn *stirred;
	void *context;
	struct place *place;
	/* The last place's, until the new one is known: a cd within a repository changes nothing.
	 */
	struct checkout *checkout;
};

static LIST_HEAD(, git_watch) all;

static void follow_place(struct git_watch *w)
{
	struct checkout *before = w->checkout;

	if (!place_is_settled(w->place))
		return;
	w->checkout = checkout_share(place_checkout(w->place));
	checkout_release(before);
}

static void on_changed(void *subject)
{
	struct git_watch *w;

	LIST_FOREACH(w, &all, entry) {
		if (subject == w->place)
			follow_place(w);
		if (subject == w->place || subject == w->checkout)
			w->stirred(w->context);
	}
}

struct git_watch *git_watch_new(loop_fn *stirred, void *context)
{
	struct git_watch *w = xcalloc(1, sizeof *w);

	w->stirred = stirred;
	w->context = context;
	LIST_INSERT_HEAD(&all, w, entry);
	return w;
}

void git_watch_free(struct git_watch *w)
{
	if (!w)
		return;
	LIST_REMOVE(w, entry);
	checkout_release(w->checkout);
	place_release(w->place);
	free(w);
}

void git_watch_move(struct git_watch *w, const char *directory)
{
	struct place *before = w->place;

	if (!before || !streq(place_directory(before), directory)) {
		w->place = place_hold(directory, on_changed);
		follow_place(w);
		place_release(before);
	}
	place_touch(w->place);
	if (w->checkout)
		checkout_touch(w->checkout);
}

bool git_watch_is_pending(const struct git_watch *w)
{
	return w && ((w->place && place_is_pending(w->place)) ||
	             (w->checkout && checkout_is_pending(w->checkout)));
}

bool git_watch_is_settled(const struct git_watch *w)
{
	return w->place && place_is_settled(w->place);
}

struct edition git_watch_edition(const struct git_watch *w)
{
	return checkout_edition(w->checkout);
}

void git_describe(const struct git_watch *w, struct pack *out)
{
	checkout_describe(w ? w->checkout : NULL, out);
}
