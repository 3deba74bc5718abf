#include "padi/git/removal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/fetch.h"
#include "padi/git/ignored.h"
#include "padi/git/objections.h"
#include "padi/git/rescue.h"
#include "padi/git/worktree.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

struct removal {
	const struct layout *layout;
	struct git_view view; /* of the main checkout, as the caller's may be the one that goes */
	struct strv caller_env;
	struct linked worktree;
	bool force;
};

static void removal_free(struct removal *r)
{
	git_view_free(&r->view);
	strv_free(&r->caller_env);
}

/* One in an ignored folder, as .worktrees is, would go with its edits and without a word from git.
 */
static int64_t count_nested(const struct layout *l, struct bytes listing, const struct linked *w)
{
	int64_t count = 0;

	for (struct linked other; linked_take(l, &listing, &other);)
		count += !streq(other.path, w->path) && path_below(other.path, w->path) &&
		         !linked_is_missing(&other);
	return count;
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

/* Whether the remote says that it still has tip on its branch. A fetch leaves REMOTE/BRANCH behind
 * when the remote deletes the branch, and the next prune would take the commits with it. */
static bool is_on_remote(struct removal *r, const char *name, const char *branch, const char *tip)
{
	struct child_request how = { .directory = r->view.directory,
		                     .env = r->caller_env.count ? &r->caller_env : NULL };
	struct network network = { &how, &r->view, clock_now_ms() };
	struct remote remote = { .network = &network, .name = name, .is_minor = true };

	fetch_listings(&remote, 1);
	AUTO(freep) char *commit = fetch_listed_commit(&remote, branch);
	buf_free(&remote.listing);
	return commit && repository_count(&r->view, WORDS(tip, "--not", commit)) == 0;
}

/* Whether another branch has all that ref has. A remote is asked only if neither a local branch
 * nor a default branch does. */
static bool is_kept_elsewhere(struct removal *r, const char *ref)
{
	enum { ASKED_MAX = 3 };
	AUTO(strv_free) struct strv holders = { 0 }, remotes = { 0 };
	struct error ignored;
	const char *branch;

	repository_lines(&r->view,
	                 WORDS("for-each-ref",
	                       "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)",
	                       "--contains", ref, LOCAL_REFS, REMOTE_REFS),
	                 &holders, &ignored);
	for (size_t i = 0; i < holders.count; i++)
		if (starts_with(holders.items[i], LOCAL_REFS) && !streq(holders.items[i], ref))
			return true;
	remotes_list(&r->view, &remotes);
	for (size_t i = 0; i < remotes.count; i++) {
		AUTO(freep) char *name = remotes_default_branch(&r->view, remotes.items[i]);
		AUTO(freep)
		char *full = xasprintf(REMOTE_REFS "%s/%s", remotes.items[i], name ? name : "");

		if (strv_has(&holders, full))
			return true;
	}
	for (size_t i = 0, asked = 0; i < holders.count && asked < ASKED_MAX; i++) {
		const char *rest = path_below(holders.items[i], "refs/remotes");
		const char *remote = rest ? remotes_split(&remotes, rest, &branch) : NULL;

		asked += remote != NULL;
		if (remote && is_on_remote(r, remote, branch, ref))
			return true;
	}
	return false;
}

/* Checked afresh, as an agent may have committed until the worktree went. */
static bool delete_branch(struct removal *r, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(LOCAL_REFS "%s", branch);
	AUTO(freep) char *mark = repository_branch_mark(&r->view, branch);
	AUTO(closep) int lock = open(r->layout->common_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct error ignored;

	flock(lock, LOCK_EX); /* or two removals could each rely on the other's branch */
	return mark && is_kept_elsewhere(r, ref) &&
	       repository_run(&(struct child_request){ .directory = r->view.directory },
	                      WORDS("branch", "--quiet", "-D", "--", branch), &ignored) == 0;
}

/* After a failure, which may have left a part of the worktree. */
static int mention_saved(const struct layout *l, struct error *err)
{
	struct error cause = *err;

	if (layout_has(l->common_dir, "kolu"))
		error_set(err, cause.kind,
		          "%.700s. What kolu has saved from worktrees is in %.240s/kolu",
		          cause.message, l->common_dir);
	return -1;
}

static int remove_checked(struct removal *r, const struct contents *c, struct pack *out,
                          struct error *err)
{
	struct child_request how = { .directory = r->view.directory,
		                     .timeout_ms = WORKTREE_CHECKOUT_MS };
	struct linked w = r->worktree;
	AUTO(freep) char *rescued = NULL;

	if (ignored_save(r->layout, w.path, &c->edits.ignored, out, err) < 0 && !r->force)
		return -1;
	/* A detached HEAD is all that holds its commits. */
	if (!w.branch && linked_unpushed(&r->view, &w) &&
	    !(rescued = rescue_commit(r->layout, w.commit, err)))
		return -1;
	/* git's own check sees less than ours, and refuses any worktree with submodules. */
	if (rescue_contents(r->layout, c, out, err) < 0 ||
	    repository_run(&how, WORDS("worktree", "remove", "--force", w.path), err) < 0)
		return mention_saved(r->layout, err);
	remove_parents(&w);
	pack_bool(out, "branchDeleted", w.branch && delete_branch(r, w.branch));
	w.branch = rescued ? rescued : w.branch;
	linked_pack(&w, out);
	return 0;
}

static int remove_found(struct removal *r, struct bytes all, const struct strv *terminals,
                        struct pack *out, struct error *err)
{
	AUTO(contents_free) struct contents c = { 0 };
	const struct linked *w = &r->worktree;

	if (w->locked)
		return FAIL(err, ERR_WORKTREE_LOCKED,
		            "the worktree %.400s is locked, or still being made; `git worktree "
		            "unlock` frees it",
		            w->name);
	contents_find(r->layout, w->path, &c);
	if (c.mounts.count)
		return FAIL(
		        err, ERR_WORKTREE_IN_USE,
		        "the worktree %.400s has a file system mounted at %.400s, which git would "
		        "empty; unmount it first",
		        w->name, c.mounts.items[0]);
	if (r->force)
		return remove_checked(r, &c, out, err);

	struct usage usage = { .unpushed = linked_unpushed(&r->view, w),
		               .nested_worktrees = count_nested(r->layout, all, w) };
	linked_terminals(w, terminals, &usage.terminals);
	int rc = objections_check(r->layout, w, &c, &usage, err);
	strv_free(&usage.terminals);
	return rc < 0 ? -1 : remove_checked(r, &c, out, err);
}

int removal_run(const struct layout *l, const struct strv *terminals, value *args, struct pack *out,
                struct error *err)
{
	AUTO(child_result_free) struct child_result listing = { 0 };
	AUTO(freep) char *name = value_strdup(args, "name");
	AUTO(removal_free)
	struct removal r = { .layout = l,
		             .view.directory = l->main_root,
		             .force = value_bool(args, "force") };
	struct bytes all;

	value_strv(args, "callerEnv", &r.caller_env);
	if (linked_read(&r.view, &listing, &all, err) < 0)
		return -1;
	for (struct bytes rest = all; linked_take(l, &rest, &r.worktree);)
		if (streq(name, r.worktree.name) || streq(name, r.worktree.path))
			return remove_found(&r, all, terminals, out, err);
	if (!value_get(args, "retryAfterMs"))
		return FAIL(err, ERR_NO_SUCH_WORKTREE,
		            "%.400s has no worktree '%.400s'; `kolu worktree ls` names them",
		            l->main_root, name);

	/* The first try did it. */
	AUTO(freep) char *path = xasprintf("%s/" WORKTREES_FOLDER "/%s", l->main_root, name);
	linked_pack(&(struct linked){ .name = name, .path = *name == '/' ? name : path }, out);
	pack_bool(out, "branchDeleted", false);
	return 0;
}
