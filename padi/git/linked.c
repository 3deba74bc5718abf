#include "padi/git/linked.h"

#include "padi/base/text.h"
#include "padi/git/checkout.h"
#include "padi/git/edits.h"
#include "padi/git/porcelain.h"

enum { GIT_EXIT_USAGE = 129 };

static int read_listing(struct git_view *view, struct child_result *listing, struct error *err)
{
	int status = git_view_read(view, NULL, WORDS("worktree", "list", "--porcelain", "-z"),
	                           listing, err);

	if (status != GIT_EXIT_USAGE)
		return status ? -1 : 0;
	/* Before git 2.36. */
	status = git_view_read(view, NULL, WORDS("worktree", "list", "--porcelain"), listing, err);
	for (size_t i = 0; i < listing->out.len; i++)
		if (listing->out.ptr[i] == '\n')
			listing->out.ptr[i] = 0;
	return status ? -1 : 0;
}

static const char *after(const char *line, const char *prefix)
{
	return starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

bool linked_take(const struct layout *l, struct bytes *listing, struct linked *out)
{
	*out = (struct linked){ 0 };
	for (const char *line, *rest; (line = porcelain_field(listing)) && *line;) {
		if ((rest = after(line, "worktree ")))
			out->path = rest;
		else if ((rest = after(line, "HEAD ")) && rest[strspn(rest, "0")])
			out->commit = rest;
		else if ((rest = after(line, "branch refs/heads/")))
			out->branch = rest;
		else if (after(line, "locked"))
			out->locked = true;
	}
	if (!out->path)
		return false;
	AUTO(freep) char *folder = xasprintf("%s/" WORKTREES_FOLDER, l->main_root);
	AUTO(freep) char *real = realpath(folder, NULL);
	const char *name = path_below(out->path, real ? real : folder);
	out->name = name && *name ? name : out->path;
	return true;
}

int linked_read(struct git_view *view, struct child_result *listing, struct bytes *rest,
                struct error *err)
{
	struct linked main_checkout;

	if (read_listing(view, listing, err) < 0)
		return -1;
	*rest = buf_bytes(&listing->out);
	linked_take(&view->layout, rest, &main_checkout);
	return 0;
}

bool linked_is_missing(const struct linked *w)
{
	return !layout_has(w->path, ".");
}

int64_t linked_unpushed(struct git_view *view, const struct linked *w)
{
	AUTO(freep) char *own = xasprintf("--exclude=%s", w->branch ? w->branch : "");

	return w->commit ? repository_count(
	                           view, WORDS(w->commit, "--not", own, "--branches", "--remotes"))
	                 : 0;
}

void linked_terminals(const struct linked *w, const struct strv *terminals, struct strv *ids)
{
	for (size_t i = 0; i < terminals->count; i++) {
		const char *id = terminals->items[i];
		size_t len = strcspn(id, " ");
		AUTO(freep) char *real = realpath(id + len + 1, NULL);

		if (path_below(real ? real : id + len + 1, w->path) &&
		    (!ids->count || strncmp(ids->items[ids->count - 1], id, len) != 0))
			strv_take(ids, xstrndup(id, len));
	}
}

void linked_pack(const struct linked *w, struct pack *out)
{
	pack_str(out, "name", w->name);
	pack_str(out, "path", w->path);
	pack_str(out, "branch", w->branch);
}

int linked_list(const struct layout *l, const struct strv *terminals, struct pack *out,
                struct error *err)
{
	AUTO(child_result_free) struct child_result listing = { 0 };
	AUTO(git_view_free) struct git_view view = { .directory = layout_directory(l) };
	struct bytes rest;

	if (linked_read(&view, &listing, &rest, err) < 0)
		return -1;
	pack_list(out, "worktrees");
	for (struct linked w; linked_take(l, &rest, &w);) {
		AUTO(strv_free) struct strv ids = { 0 };

		linked_terminals(&w, terminals, &ids);
		pack_map(out, NULL);
		linked_pack(&w, out);
		pack_count(out, "dirty", edits_count(w.path));
		pack_count(out, "unpushed", linked_unpushed(&view, &w));
		pack_bool(out, "locked", w.locked);
		pack_bool(out, "missing", linked_is_missing(&w));
		pack_strv(out, "terminals", &ids);
		pack_end(out);
	}
	return 0;
}
