#include "padi/git/worktree_list.h"

#include "padi/git/porcelain.h"
#include "padi/git/uncommitted.h"

enum { GIT_EXIT_USAGE = 129 };

bool worktree_next(const struct repo_layout *repo, struct bytes *linked, struct worktree *out)
{
	*out = (struct worktree){ 0 };
	for (const char *line, *rest; (line = porcelain_field(linked)) && *line;) {
		if ((rest = text_after(line, "worktree ")))
			out->path = rest;
		else if ((rest = text_after(line, "HEAD ")) && rest[strspn(rest, "0")])
			out->commit = rest;
		else if ((rest = text_after(line, "branch " LOCAL_REFS)))
			out->branch = rest;
		else if (starts_with(line, "locked"))
			out->locked = true;
	}
	if (!out->path)
		return false;
	AUTO(freep) char *folder = xasprintf("%s/" WORKTREE_FOLDER, repo->main_root);
	AUTO(freep) char *real = realpath(folder, NULL);
	const char *name = path_below(out->path, real ? real : folder);
	out->name = name && *name ? name : out->path;
	return true;
}

int worktree_read_listing(struct safe_view *view, struct buf *listing, struct bytes *linked,
                          struct error *err)
{
	int status = safe_view_read(view, NULL, WORDS("worktree", "list", "--porcelain", "-z"),
	                            listing, err);
	struct worktree main_checkout;

	/* git before 2.36 has no -z here. */
	if (status == GIT_EXIT_USAGE) {
		status = safe_view_read(view, NULL, WORDS("worktree", "list", "--porcelain"),
		                        listing, err);
		for (size_t i = 0; i < listing->len; i++)
			if (listing->ptr[i] == '\n')
				listing->ptr[i] = 0;
	}
	if (status)
		return -1;
	*linked = buf_bytes(listing);
	worktree_next(&view->repo, linked, &main_checkout);
	return 0;
}

bool worktree_is_missing(const struct worktree *w)
{
	return !path_exists(w->path, ".");
}

int64_t worktree_count_unpushed(struct safe_view *view, const struct worktree *w)
{
	AUTO(freep) char *own = xasprintf("--exclude=%s", w->branch ? w->branch : "");

	if (!w->commit)
		return 0;
	return revision_count(view, WORDS(w->commit, "--not", own, "--branches", "--remotes"));
}

void worktree_find_terminals(const struct worktree *w, const struct strv *terminals,
                             struct strv *ids)
{
	for (size_t i = 0; i < terminals->count; i++) {
		const char *directory = strchr(terminals->items[i], ' ') + 1;
		AUTO(freep)
		char *id = xstrndup(terminals->items[i], strcspn(terminals->items[i], " "));
		AUTO(freep) char *real = realpath(directory, NULL);

		if (path_below(real ? real : directory, w->path))
			strv_add_once(ids, id);
	}
}

void worktree_pack(const struct worktree *w, struct pack *out)
{
	pack_str(out, "name", w->name);
	pack_str(out, "path", w->path);
	pack_str(out, "branch", w->branch);
}

char *worktree_branch_mark(struct safe_view *view, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(LOCAL_REFS "%s", branch);
	AUTO(strv_free) struct strv log = { 0 };

	safe_view_lines(view, NULL, WORDS("log", "-g", "--format=%gs", ref, "--"), &log, NULL);
	return log.count ? xstrdup(text_after(log.items[log.count - 1], WORKTREE_BRANCH_MARK))
	                 : NULL;
}

int worktree_list(const struct repo_layout *repo, const struct strv *terminals, struct pack *out,
                  struct error *err)
{
	AUTO(buf_free) struct buf listing = { 0 };
	AUTO(safe_view_free) struct safe_view view = { .directory = repo_layout_cwd(repo) };
	struct bytes linked;

	if (worktree_read_listing(&view, &listing, &linked, err) < 0)
		return -1;
	pack_list(out, "worktrees");
	for (struct worktree w; worktree_next(repo, &linked, &w);) {
		AUTO(strv_free) struct strv ids = { 0 };

		worktree_find_terminals(&w, terminals, &ids);
		pack_map(out, NULL);
		worktree_pack(&w, out);
		pack_count(out, "dirty", uncommitted_count(w.path));
		pack_count(out, "unpushed", worktree_count_unpushed(&view, &w));
		pack_bool(out, "locked", w.locked);
		pack_bool(out, "missing", worktree_is_missing(&w));
		pack_strv(out, "terminals", &ids);
		pack_end(out);
	}
	return 0;
}
