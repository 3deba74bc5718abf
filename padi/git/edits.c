#include "padi/git/edits.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/filtered.h"
#include "padi/git/index_entry.h"
#include "padi/git/porcelain.h"
#include "proto/lib/file.h"

enum { HASH_BATCH = 200 };

struct scan {
	struct git_view view;
	const char *top, *below;
	struct edits *out;
	/* Regular files that git takes on trust, and the id that the index has for each. */
	struct strv trusted, ids;
};

void edits_free(struct edits *e)
{
	strv_free(&e->changed);
	strv_free(&e->hidden);
	strv_free(&e->unfiltered);
	strv_free(&e->ignored);
	strv_free(&e->submodules);
}

static void scan_free(struct scan *s)
{
	git_view_free(&s->view);
	strv_free(&s->trusted);
	strv_free(&s->ids);
}

static void add(const struct scan *s, struct strv *list, const char *path)
{
	strv_take(list, xasprintf("%s%s", s->below, path));
}

/* A view's status lists a submodule only if it is at another commit, whatever the settings say. */
static int read_status(struct scan *s, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv unmodified = { 0 }, unknown = { 0 };
	struct status_line line;
	int rc;

	if (git_view_read(&s->view, NULL,
	                  WORDS("status", "--porcelain", "-z", "--untracked-files=normal",
	                        "--ignored=matching"),
	                  &result, err) ||
	    filtered_check(&s->view, buf_bytes(&result.out), &unmodified, &unknown, err) < 0)
		return -1;
	texts_sort(&unknown);
	texts_sort(&unmodified);
	for (struct bytes rest = buf_bytes(&result.out); (rc = porcelain_status(&rest, &line)) > 0;)
		if (texts_have(&unknown, line.path))
			add(s, &s->out->unfiltered, line.path);
		else if (!texts_have(&unmodified, line.path))
			add(s, line.staged == '!' ? &s->out->ignored : &s->out->changed, line.path);
	return rc < 0 ? FAIL(err, ERR_GIT_FAILED, "cannot understand what git status printed") : 0;
}

/* Take the files that have the content which the index says out of s->trusted. */
static int drop_unchanged(struct scan *s, const char *filters, struct error *err)
{
	AUTO(scan_free) struct scan all = { .trusted = s->trusted, .ids = s->ids };

	s->trusted = s->ids = (struct strv){ 0 };
	for (size_t at = 0; at < all.trusted.count; at += HASH_BATCH) {
		AUTO(strv_free) struct strv words = { 0 }, ids = { 0 };
		size_t count = MIN(all.trusted.count - at, HASH_BATCH);

		strv_add_all(&words, (char *const *)WORDS("hash-object", filters, "--"));
		for (size_t i = 0; i < count; i++)
			strv_add(&words, all.trusted.items[at + i]);
		if (repository_lines(&s->view, (const char *const *)words.items, &ids, err) < 0)
			return -1;
		for (size_t i = 0; i < count; i++) {
			if (i < ids.count && streq(ids.items[i], all.ids.items[at + i]))
				continue;
			strv_add(&s->trusted, all.trusted.items[at + i]);
			strv_add(&s->ids, all.ids.items[at + i]);
		}
	}
	return 0;
}

static bool is_same_link(struct scan *s, const struct index_entry *entry, const char *path)
{
	AUTO(child_result_free) struct child_result blob = { 0 };
	char target[PATH_MAX] = "";
	struct error ignored;

	return readlink(path, target, sizeof target - 1) > 0 &&
	       git_view_read(&s->view, NULL, WORDS("cat-file", "blob", entry->id), &blob,
	                     &ignored) == 0 &&
	       streq(buf_str(&blob.out), target);
}

static void check_trusted(struct scan *s, const struct index_entry *entry, const char *path)
{
	struct stat st;

	if (lstat(path, &st) < 0) {
		/* A sparse checkout leaves files out. */
		if (!entry->skips_worktree || (errno != ENOENT && errno != ENOTDIR))
			add(s, &s->out->hidden, entry->path);
	} else if (S_ISREG(st.st_mode)) {
		strv_add(&s->trusted, entry->path);
		strv_add(&s->ids, entry->id);
	} else if (!S_ISLNK(st.st_mode) || !is_same_link(s, entry, path)) {
		add(s, &s->out->hidden, entry->path);
	}
}

static int check_submodule(const struct scan *s, const char *name, const char *path,
                           struct error *err)
{
	AUTO(freep) char *below = xasprintf("%s%s/", s->below, name);
	AUTO(strv_free) struct strv names = { 0 };
	struct stat st;

	if (lstat(path, &st) < 0 || !S_ISDIR(st.st_mode) || strv_has(&s->out->submodules, below))
		return 0;
	if (layout_has(path, ".git")) {
		strv_add(&s->out->submodules, below);
		return edits_find(s->top, below, s->out, err);
	}
	/* git does not look into one that is not checked out. */
	if (file_list(path, &names) < 0 || names.count)
		strv_add(&s->out->hidden, below);
	return 0;
}

static int read_index(struct scan *s, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct index_entry entry;

	if (git_view_read(&s->view, NULL, INDEX_LISTING, &result, err))
		return -1;
	for (struct bytes rest = buf_bytes(&result.out); index_entry_take(&rest, &entry);) {
		if (!entry.is_submodule && !entry.skips_worktree && !entry.assumed_unchanged)
			continue;
		AUTO(freep) char *path = xasprintf("%s/%s", s->view.directory, entry.path);
		if (!entry.is_submodule)
			check_trusted(s, &entry, path);
		else if (check_submodule(s, entry.path, path, err) < 0)
			return -1;
	}
	/* As they are, and then as `git add` would store them, with line ends converted. */
	if (drop_unchanged(s, "--no-filters", err) < 0 || drop_unchanged(s, "--filters", err) < 0)
		return -1;
	for (size_t i = 0; i < s->trusted.count; i++)
		add(s, &s->out->hidden, s->trusted.items[i]);
	return 0;
}

int edits_find(const char *top, const char *below, struct edits *out, struct error *err)
{
	AUTO(freep) char *directory = xasprintf("%s/%s", top, below);
	AUTO(layout_free) struct layout l = { 0 };

	if (!repository_is_at(directory, &l))
		return FAIL(err, ERR_NOT_A_REPOSITORY, "git finds no checkout at %s", directory);
	AUTO(scan_free)
	struct scan s = { .view = { .directory = l.top, .is_submodule = *below },
		          .top = top,
		          .below = below,
		          .out = out };
	if (git_view_open(&s.view, err) < 0)
		return -1;
	/* Turn off the settings by which git can miss an edit. core.ignoreCase is needed only where
	 * the file system ignores case too. */
	AUTO(freep)
	char *settings = xasprintf("'core.trustctime=true' 'core.checkstat=default' "
	                           "'core.untrackedcache=false' 'core.ignorecase=%d'",
	                           layout_has(l.top, ".GIT"));
	env_set(&s.view.env, "GIT_CONFIG_PARAMETERS", settings);
	return read_index(&s, err) < 0 ? -1 : read_status(&s, err);
}

int64_t edits_count(const char *top)
{
	AUTO(edits_free) struct edits e = { 0 };
	struct error ignored;

	return edits_find(top, "", &e, &ignored) < 0 || e.unfiltered.count
	               ? -1
	               : (int64_t)(e.changed.count + e.hidden.count);
}
