#include "padi/git/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "padi/base/text.h"
#include "padi/git/head.h"
#include "padi/git/porcelain.h"
#include "padi/git/rules.h"
#include "padi/git/status.h"
#include "proto/lib/fd.h"

/* Folders still to be entered. git is asked about the doubtful all at once, a level at a time. */
struct frontier {
	struct strv wanted, doubtful;
};

static void frontier_free(struct frontier *f)
{
	strv_free(&f->wanted);
	strv_free(&f->doubtful);
}

static char *inside(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, *folder && *name ? "/" : "", name);
}

static void come_upon(const struct survey *s, struct frontier *f, char *path)
{
	bool wanted = !*path || texts_have(&s->tracked->folders, path) ||
	              texts_have(&s->tracked->submodules, path);

	strv_take(wanted ? &f->wanted : &f->doubtful, path);
}

/* Move those that are not ignored to the wanted. */
static int sift_by_git(const struct survey *s, struct frontier *f)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(buf_free) struct buf question = { 0 };
	struct error err;

	/* The dot keeps a name from being taken for a pathspec's magic. */
	for (size_t i = 0; i < f->doubtful.count; i++)
		buf_printf(&question, "./%s%c", f->doubtful.items[i], 0);
	AUTO(closep) int input = fd_from_bytes("folders", buf_bytes(&question));
	struct child_request how = { .input = &input };
	if (input < 0)
		return -1;
	int status = git_view_read(
	        s->view, &how, WORDS("check-ignore", "--no-index", "--stdin", "-z"), &result, &err);
	if (status != 0 && status != 1)
		return -1;

	struct bytes answer = buf_bytes(&result.out);
	const char *ignored = porcelain_field(&answer);
	for (size_t i = 0; i < f->doubtful.count; i++)
		if (ignored && starts_with(ignored, "./") &&
		    streq(ignored + 2, f->doubtful.items[i]))
			ignored = porcelain_field(&answer);
		else
			strv_add(&f->wanted, f->doubtful.items[i]);
	return 0;
}

static int sift(const struct survey *s, struct frontier *f)
{
	int rc = status_hides_untracked(s->view) ? 0 : sift_by_git(s, f);

	strv_free(&f->doubtful);
	return rc;
}

static int walk_submodule(const struct survey *s, const struct layout *l, const char *label)
{
	AUTO(tracked_free) struct tracked tracked = { 0 };
	AUTO(strv_free) struct strv whole = { 0 };
	struct git_view *view = git_view_of_submodule(s->view, l->top);
	struct error err;

	rules_watch(l, s->watches);
	rules_watch_named(l, view, s->watches);
	head_watch_commit(l, s->watches);
	if (tracked_list(view, &tracked, &err) < 0)
		return -1;
	strv_add(&whole, "");
	return survey_walk(&(struct survey){ view, &tracked, s->watches, label }, &whole);
}

/* Whether folder is a checkout of its own. If it is not yet, its becoming one will be told. */
static bool is_checkout(const struct survey *s, const char *folder, struct layout *out)
{
	if (layout_find(folder, NULL, NULL, out) == 0 && same_text(out->top, folder))
		return true;
	for (const char *const *part = WORDS(".git/HEAD", ".git/refs", ".git/objects"); *part;
	     part++)
		watches_file(s->watches, folder, *part, 0);
	return false;
}

static bool is_folder(DIR *listing, const struct dirent *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(st.st_mode);
}

static void list(struct survey *s, struct frontier *f, const char *folder, const char *path)
{
	AUTO(closep) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return;
	fd_take(&fd);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *name = entry->d_name;

		if (is_folder(listing, entry) && !streq(name, ".") && !streq(name, "..") &&
		    !streq(name, ".git"))
			come_upon(s, f, inside(path, name));
	}
	closedir(listing);
}

static int enter(struct survey *s, struct frontier *f, const char *path)
{
	AUTO(freep) char *folder = inside(s->view->directory, path);
	AUTO(freep) char *label = xasprintf("%s%s%s", s->label, path, *path ? "/" : "");
	AUTO(layout_free) struct layout nested = { 0 };

	/* In a home that is a checkout, each scan's view would cause the next scan. */
	if (git_views_are_in(folder))
		return 0;
	watches_folder(s->watches, folder, label);
	if (*path && layout_has(folder, ".git") && !texts_have(&s->tracked->folders, path) &&
	    is_checkout(s, folder, &nested))
		return texts_have(&s->tracked->submodules, path) ? walk_submodule(s, &nested, label)
		                                                 : 0;
	if (!texts_have(&s->tracked->submodules, path))
		list(s, f, folder, path);
	return 0;
}

int survey_walk(struct survey *s, const struct strv *folders)
{
	AUTO(frontier_free) struct frontier f = { 0 };

	for (size_t i = 0; i < folders->count; i++)
		come_upon(s, &f, xstrdup(folders->items[i]));
	for (size_t next = 0; !watches_are_blind(s->watches);) {
		if (next == f.wanted.count && !f.doubtful.count)
			break;
		if ((next < f.wanted.count ? enter(s, &f, f.wanted.items[next++]) : sift(s, &f)) <
		    0)
			return -1;
	}
	return 0;
}
