#include "padi/git/scanner.h"

#include <sys/inotify.h>

#include "padi/base/text.h"
#include "padi/git/rules.h"
#include "proto/lib/clock.h"

enum { PATHS_MAX = 256, BLIND_MS = 300000 };

void changes_free(struct changes *c)
{
	strv_free(&c->paths);
	strv_free(&c->new_folders);
	c->whole = false;
}

static void add_once(struct strv *list, const char *path)
{
	if (!strv_has(list, path))
		strv_add(list, path);
}

static bool bears_on_other_paths(const struct change *change)
{
	const char *slash = strrchr(change->path, '/'), *name = slash ? slash + 1 : change->path;

	/* The watches below a folder that has moved bear its old name. */
	return streq(name, ".gitignore") || streq(name, ".gitattributes") ||
	       streq(name, ".gitmodules") || streq(name, ".git") ||
	       ((change->mask & IN_ISDIR) && (change->mask & IN_MOVED_FROM));
}

bool changes_add(struct changes *c, const struct change *change)
{
	if (change->path && streq(change->path, ".git") &&
	    !(change->mask & (IN_CREATE | IN_MOVED_TO)))
		return false;
	if (!change->path || bears_on_other_paths(change) || c->paths.count == PATHS_MAX) {
		changes_free(c);
		c->whole = true;
	}
	if (c->whole)
		return true;
	add_once(&c->paths, change->path);
	if ((change->mask & IN_ISDIR) && !(change->mask & IN_DELETE))
		add_once(&c->new_folders, change->path);
	return true;
}

void scanner_free(struct scanner *s)
{
	tracked_free(&s->tracked);
	dirty_count_free(&s->tally);
}

static void walk(struct scanner *s, struct git_view *view, const struct strv *folders)
{
	struct survey survey = { view, &s->tracked, s->watches, "" };

	s->surveyed = survey_walk(&survey, folders) == 0;
	if (watches_are_blind(s->watches)) {
		watches_give_up(s->watches);
		s->blind_until_ms = clock_now_ms() + BLIND_MS;
		s->surveyed = false;
	}
}

static void survey_whole(struct scanner *s, const struct layout *l, struct git_view *view)
{
	AUTO(strv_free) struct strv whole = { 0 };
	struct error err;

	s->surveyed = false;
	scanner_free(s);
	if (clock_now_ms() < s->blind_until_ms)
		return;
	watches_begin(s->watches);
	rules_watch(l, s->watches);
	watches_file(s->watches, l->git_dir, "index.lock", SCANNER_INDEX_LOCK);
	if (tracked_list(view, &s->tracked, &err) < 0)
		return;
	rules_watch_named(l, view, s->watches);
	strv_add(&whole, "");
	walk(s, view, &whole);
	watches_end(s->watches);
}

/* Such a folder is under rules of its own. */
static bool reaches_into_submodule(const struct scanner *s, const struct strv *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		AUTO(freep) char *unit = tracked_unit(&s->tracked, folders->items[i]);

		if (texts_have(&s->tracked.submodules, unit))
			return true;
	}
	return false;
}

static int64_t patch(struct scanner *s, struct git_view *view, const struct strv *paths)
{
	AUTO(strv_free) struct strv units = { 0 };

	for (size_t i = 0; i < paths->count; i++) {
		AUTO(freep) char *unit = tracked_unit(&s->tracked, paths->items[i]);

		add_once(&units, unit);
	}
	texts_sort(&units);
	if (s->surveyed)
		git_view_note_submodules(view, &s->tracked.submodules);
	return dirty_count_patch(&s->tally, view, &units);
}

int64_t scanner_scan(struct scanner *s, const struct layout *l, const struct changes *c)
{
	AUTO(git_view_free) struct git_view view = { .directory = l->top };

	if (c->whole || !c->paths.count || !s->surveyed ||
	    reaches_into_submodule(s, &c->new_folders))
		survey_whole(s, l, &view);
	else
		walk(s, &view, &c->new_folders);
	return patch(s, &view, &c->paths);
}
