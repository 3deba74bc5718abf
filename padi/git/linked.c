#include "padi/git/linked.h"

#include <inttypes.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/worktree.h"
#include "padi/sensors/git/checkout.h"
#include "padi/sensors/git/porcelain.h"
#include "padi/shell/command.h"

enum { GIT_EXIT_USAGE = 129 };

/* Borrows from the listing. */
struct linked {
	const char *name, *path;
	const char *commit, *branch; /* each may be NULL */
	bool locked;
};

static int read_listing(const struct layout *l, struct child_result *listing, struct error *err)
{
	struct child_request how = { .directory = layout_directory(l) };
	int status = git_run(&how, WORDS("worktree", "list", "--porcelain", "-z"), listing, err);

	if (status != GIT_EXIT_USAGE)
		return status ? -1 : 0;
	/* Before git 2.36. */
	status = git_run(&how, WORDS("worktree", "list", "--porcelain"), listing, err);
	for (size_t i = 0; i < listing->out.len; i++)
		if (listing->out.ptr[i] == '\n')
			listing->out.ptr[i] = 0;
	return status ? -1 : 0;
}

static const char *after(const char *line, const char *prefix)
{
	return starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

static bool take_worktree(const struct layout *l, struct bytes *listing, struct linked *out)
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

/* The main checkout comes first. */
static struct bytes skip_main(const struct layout *l, const struct child_result *listing)
{
	struct bytes rest = buf_bytes(&listing->out);
	struct linked first;

	take_worktree(l, &rest, &first);
	return rest;
}

static bool is_missing(const struct linked *w)
{
	return !layout_has(w->path, ".");
}

/* Whatever the settings hide, as all of it would be lost. -1 if unknown. */
static int64_t count_edits(const struct linked *w)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct status_line line;
	struct error err;
	int64_t count = 0;

	if (!layout_has(w->path, ".git") ||
	    git_run(&(struct child_request){ .directory = w->path },
	            WORDS("status", "--porcelain", "-z", "--untracked-files=normal",
	                  "--ignore-submodules=none"),
	            &result, &err))
		return -1;
	for (struct bytes rest = buf_bytes(&result.out); porcelain_status(&rest, &line) > 0;)
		count++;
	return count;
}

/* The commits that no remote has, nor any other branch. -1 if unknown. */
static int64_t count_unpushed(const char *directory, const struct linked *w)
{
	AUTO(freep) char *own = xasprintf("--exclude=%s", w->branch ? w->branch : "");

	if (!w->commit)
		return 0;
	AUTO(freep)
	char *count = git_ask(&(struct child_request){ .directory = directory },
	                      WORDS("rev-list", "--count", w->commit, "--not", own, "--branches",
	                            "--remotes", "--"));
	return count ? strtoll(count, NULL, 10) : -1;
}

static void find_terminals(const struct linked *w, const struct strv *terminals, struct strv *ids)
{
	for (size_t i = 0; i < terminals->count; i++) {
		const char *id = terminals->items[i];
		size_t len = strcspn(id, " ");

		if (path_below(id + len + 1, w->path) &&
		    (!ids->count || strncmp(ids->items[ids->count - 1], id, len) != 0))
			strv_take(ids, xstrndup(id, len));
	}
}

static void pack_names(const struct linked *w, struct pack *out)
{
	pack_str(out, "name", w->name);
	pack_str(out, "path", w->path);
	pack_str(out, "branch", w->branch);
}

int linked_list(const struct layout *l, const struct strv *terminals, struct pack *out,
                struct error *err)
{
	AUTO(child_result_free) struct child_result listing = { 0 };
	struct linked w;

	if (read_listing(l, &listing, err) < 0)
		return -1;
	pack_list(out, "worktrees");
	for (struct bytes rest = skip_main(l, &listing); take_worktree(l, &rest, &w);) {
		AUTO(strv_free) struct strv ids = { 0 };

		find_terminals(&w, terminals, &ids);
		pack_map(out, NULL);
		pack_names(&w, out);
		pack_count(out, "dirty", count_edits(&w));
		pack_count(out, "unpushed", count_unpushed(layout_directory(l), &w));
		pack_bool(out, "locked", w.locked);
		pack_bool(out, "missing", is_missing(&w));
		pack_strv(out, "terminals", &ids);
		pack_end(out);
	}
	return 0;
}

static void object(struct buf *why, int64_t count, const char *thing, const char *mend)
{
	if (count && why->len)
		buf_puts(why, ", and ");
	if (count < 0)
		buf_printf(why, "%ss that git cannot count", thing);
	else if (count)
		buf_printf(why, "%" PRId64 " %s%s (%s)", count, thing, count == 1 ? "" : "s", mend);
}

/* One in an ignored folder, as .worktrees is, would go with its edits and without a word from git.
 */
static int64_t count_nested(const struct layout *l, struct bytes listing, const struct linked *w)
{
	int64_t count = 0;

	for (struct linked other; take_worktree(l, &listing, &other);)
		count += !streq(other.path, w->path) && path_below(other.path, w->path) &&
		         !is_missing(&other);
	return count;
}

/* git cannot tell squashed commits from lost ones, but the user can. */
static int refuse_unpushed(const struct layout *l, const struct linked *w, const char *why,
                           struct error *err)
{
	AUTO(freep)
	char *force = command_quote_words(
	        WORDS("kolu", "worktree", "rm", w->name, "--force", "--repo", l->main_root));
	AUTO(freep) char *delete = command_quote_words(WORDS("git", "branch", "-D", w->branch));

	return FAIL(
	        err, "worktree-in-use",
	        "the worktree %.400s has %s. After a squash or rebase merge, or to keep just the "
	        "branch, `%s` loses no commit; `%s` there then deletes the branch",
	        w->name, why, force, delete);
}

/* Their commits are kept in the worktree's own folder under .git, and go with it. */
static bool has_submodules(const struct linked *w)
{
	AUTO(freep) char *list = xasprintf("%s/.gitmodules", w->path);

	return access(list, F_OK) == 0;
}

static int check_unused(const struct layout *l, struct bytes listing, const struct linked *w,
                        const struct strv *terminals, struct error *err)
{
	AUTO(buf_free) struct buf why = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };

	find_terminals(w, terminals, &ids);
	AUTO(freep) char *kill = xasprintf("kolu kill %.8s", ids.count ? ids.items[0] : "");
	int64_t edits = is_missing(w) ? 0 : count_edits(w), nested = count_nested(l, listing, w);
	object(&why, edits, "changed file", "commit or discard");
	object(&why, count_unpushed(l->main_root, w), "unpushed commit", "push or merge");
	object(&why, nested, "nested worktree", "move or remove");
	object(&why, (int64_t)ids.count, "terminal", kill);
	if (!why.len)
		return 0;
	if (w->branch && !edits && !nested && !ids.count && !has_submodules(w))
		return refuse_unpushed(l, w, buf_str(&why), err);
	return FAIL(err, "worktree-in-use", "the worktree %.400s has %s; --force removes it anyway",
	            w->name, buf_str(&why));
}

/* Folders that a name with slashes has left empty. */
static void remove_parents(const struct linked *w)
{
	AUTO(freep) char *path = xstrdup(w->path);

	for (const char *slash = w->name; w->name != w->path && (slash = strchr(slash, '/'));
	     slash++) {
		*strrchr(path, '/') = 0;
		rmdir(path);
	}
}

/* A detached HEAD is all that holds its commits, so they get a branch. Returns 0, and then *name
 * is NULL if none was needed. */
static int rescue(const struct layout *l, const struct linked *w, char **name, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };

	if (w->branch || !count_unpushed(l->main_root, w))
		return 0;
	*name = xasprintf("rescued-%.12s", w->commit);
	return git_run(&(struct child_request){ .directory = l->main_root },
	               WORDS("branch", "--quiet", "--", *name, w->commit), &result, err)
	               ? -1
	               : 0;
}

/* Counted afresh, as an agent may have committed until the worktree went. */
static bool delete_branch(const struct layout *l, const char *branch)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(freep) char *ref = xasprintf("refs/heads/%s", branch);
	struct child_request how = { .directory = l->main_root };
	struct error err;

	return repository_branch_has_mark(&how, branch, "") &&
	       !count_unpushed(l->main_root, &(struct linked){ .commit = ref, .branch = branch }) &&
	       git_run(&how, WORDS("branch", "--quiet", "-D", "--", branch), &result, &err) == 0;
}

static int remove_one(const struct layout *l, struct linked w, bool force, struct pack *out,
                      struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(freep) char *rescued = NULL;
	/* Not in the caller's checkout, which may be the one that goes. */
	struct child_request how = { .directory = l->main_root,
		                     .timeout_ms = WORKTREE_CHECKOUT_MS };

	if (rescue(l, &w, &rescued, err) < 0 ||
	    git_run(&how,
	            force ? WORDS("worktree", "remove", "--force", w.path)
	                  : WORDS("worktree", "remove", w.path),
	            &result, err))
		return -1;
	remove_parents(&w);
	pack_bool(out, "branchDeleted", w.branch && delete_branch(l, w.branch));
	w.branch = rescued ? rescued : w.branch;
	pack_names(&w, out);
	return 0;
}

int linked_remove(const struct layout *l, const struct strv *terminals, value *args,
                  struct pack *out, struct error *err)
{
	AUTO(child_result_free) struct child_result listing = { 0 };
	AUTO(freep) char *name = value_strdup(args, "name");
	bool force = value_bool(args, "force");
	struct linked w;

	if (read_listing(l, &listing, err) < 0)
		return -1;
	for (struct bytes rest = skip_main(l, &listing); take_worktree(l, &rest, &w);) {
		if (!streq(name, w.name) && !streq(name, w.path))
			continue;
		if (w.locked)
			return FAIL(err, "worktree-locked",
			            "the worktree %.400s is locked, or still being made; `git "
			            "worktree unlock` frees it",
			            w.name);
		if (!force && check_unused(l, skip_main(l, &listing), &w, terminals, err) < 0)
			return -1;
		return remove_one(l, w, force, out, err);
	}
	if (!value_get(args, "retryAfterMs"))
		return FAIL(err, "no-such-worktree",
		            "%.400s has no worktree '%.400s'; `kolu worktree ls` names them",
		            l->main_root, name);

	/* The first try did it. */
	AUTO(freep) char *path = xasprintf("%s/" WORKTREES_FOLDER "/%s", l->main_root, name);
	pack_names(&(struct linked){ .name = name, .path = *name == '/' ? name : path }, out);
	pack_bool(out, "branchDeleted", false);
	return 0;
}
