#include "padi/git/worktree_rm.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "padi/git/remote_fetch.h"
#include "padi/git/worktree_rm_check.h"
#include "padi/git/worktree_rm_rescue.h"
#include "padi/git/worktree_rm_save_ignored.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { REMOTE_QUERIES_MAX = 3 };

struct worktree_removal {
	const struct repo_layout *repo;
	struct safe_view view; /* of the main checkout, as the caller may be in the worktree */
	struct strv caller_env;
	struct worktree worktree;
	struct worktree_usage usage;
	struct worktree_contents contents;
	bool force;
};

static void removal_free(struct worktree_removal *r)
{
	safe_view_free(&r->view);
	strv_free(&r->caller_env);
	strv_free(&r->usage.terminals);
	worktree_rm_scan_free(&r->contents);
}

/* git would silently delete a worktree in an ignored folder, such as .worktrees, with its edits. */
static int64_t count_nested(const struct repo_layout *repo, struct bytes linked,
                            const struct worktree *w)
{
	int64_t count = 0;

	for (struct worktree other; worktree_next(repo, &linked, &other);)
		count += !streq(other.path, w->path) && path_below(other.path, w->path) &&
		         !worktree_is_missing(&other);
	return count;
}

/* Remove the folders that a name with slashes has left empty. */
static void remove_parents(const struct worktree *w)
{
	AUTO(freep) char *path = xstrdup(w->path);

	for (const char *slash = w->name; w->name != w->path && (slash = strchr(slash, '/'));
	     slash++) {
		*strrchr(path, '/') = 0;
		rmdir(path);
	}
}

/* Ask the remote whether its branch still contains ref. REMOTE/BRANCH does not prove that: it stays
 * when the remote deletes the branch, and the next prune would take the commits with it. */
static bool is_on_remote(struct worktree_removal *r, const char *name, const char *branch,
                         const char *ref)
{
	struct child_request request = { .directory = r->view.directory,
		                         .env = r->caller_env.count ? &r->caller_env : NULL };
	struct fetch_context fetch = { &request, &r->view, clock_now_ms() };
	struct remote_fetch remote = { &fetch, name, .is_secondary = true };

	remote_fetch_listings(&remote, 1);
	AUTO(freep) char *commit = remote_fetch_listed_commit(&remote, branch);
	buf_free(&remote.listing);
	return commit && revision_count(&r->view, WORDS(ref, "--not", commit)) == 0;
}

/* Whether another branch contains ref. A remote is asked only if neither a local branch nor a
 * remote's default branch does. */
static bool is_on_another_branch(struct worktree_removal *r, const char *ref)
{
	AUTO(strv_free) struct strv containing = { 0 }, remotes = { 0 };
	const char *branch;

	safe_view_lines(&r->view, NULL,
	                WORDS("for-each-ref",
	                      "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)", "--contains",
	                      ref, LOCAL_REFS, REMOTE_REFS),
	                &containing, NULL);
	for (size_t i = 0; i < containing.count; i++)
		if (starts_with(containing.items[i], LOCAL_REFS) &&
		    !streq(containing.items[i], ref))
			return true;
	remotes_list(&r->view, &remotes);
	for (size_t i = 0; i < remotes.count; i++) {
		AUTO(freep) char *name = remotes_default_branch(&r->view, remotes.items[i]);
		AUTO(freep)
		char *full = xasprintf(REMOTE_REFS "%s/%s", remotes.items[i], name ? name : "");

		if (strv_has(&containing, full))
			return true;
	}
	for (size_t i = 0, queries = 0; i < containing.count && queries < REMOTE_QUERIES_MAX; i++) {
		const char *rest = path_below(containing.items[i], "refs/remotes");
		const char *remote = rest ? remotes_split(&remotes, rest, &branch) : NULL;

		queries += remote != NULL;
		if (remote && is_on_remote(r, remote, branch, ref))
			return true;
	}
	return false;
}

/* The commits are checked again here, as an agent may have added some during the removal. */
static bool delete_branch(struct worktree_removal *r, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(LOCAL_REFS "%s", branch);
	AUTO(freep) char *mark = worktree_branch_mark(&r->view, branch);
	AUTO(closep) int lock = open(r->repo->common_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	flock(lock, LOCK_EX); /* or two removals could each rely on the other's branch */
	return mark && is_on_another_branch(r, ref) &&
	       git_run(&(struct child_request){ .directory = r->view.directory },
	               WORDS("branch", "--quiet", "-D", "--", branch), NULL) == 0;
}

/* A failure may have left only a part of the worktree, so the message says where the saved files
 * are. */
static int mention_saved_files(const struct repo_layout *repo, struct error *err)
{
	struct error cause = *err;

	if (path_exists(repo->common_dir, "kolu"))
		error_set(err, cause.kind,
		          "%.700s. What kolu has saved from worktrees is in %.240s/kolu",
		          cause.message, repo->common_dir);
	return -1;
}

static int save_and_remove(struct worktree_removal *r, struct pack *out, struct error *err)
{
	struct child_request request = { .directory = r->view.directory,
		                         .timeout_ms = WORKTREE_CHECKOUT_MS };
	struct worktree w = r->worktree;
	AUTO(freep) char *rescued = NULL;

	if (worktree_rm_save_ignored(r->repo, w.path, &r->contents.files.ignored, out, err) < 0 &&
	    !r->force)
		return -1;
	/* Nothing else holds the commits of a detached HEAD. */
	if (!w.branch && worktree_count_unpushed(&r->view, &w) &&
	    !(rescued = worktree_rm_rescue_commit(r->repo, w.commit, err)))
		return -1;
	/* git's own check, without --force, finds less than ours, and refuses any submodule. */
	if (worktree_rm_rescue(r->repo, &r->contents, out, err) < 0 ||
	    git_run(&request, WORDS("worktree", "remove", "--force", w.path), err) < 0)
		return mention_saved_files(r->repo, err);
	remove_parents(&w);
	pack_bool(out, "branchDeleted", w.branch && delete_branch(r, w.branch));
	w.branch = rescued ? rescued : w.branch;
	worktree_pack(&w, out);
	return 0;
}

static int scan_and_check(struct worktree_removal *r, struct bytes linked,
                          const struct strv *terminals, struct error *err)
{
	const struct worktree *w = &r->worktree;

	if (w->locked)
		return FAIL(err, ERR_WORKTREE_LOCKED,
		            "the worktree %.400s is locked, or still being made; `git worktree "
		            "unlock` frees it",
		            w->name);
	worktree_rm_scan(r->repo, w->path, &r->contents);
	if (r->contents.mounts.count)
		return FAIL(
		        err, ERR_WORKTREE_IN_USE,
		        "the worktree %.400s has a file system mounted at %.400s, which git would "
		        "empty; unmount it first",
		        w->name, r->contents.mounts.items[0]);
	if (r->force)
		return 0;
	r->usage.unpushed = worktree_count_unpushed(&r->view, w);
	r->usage.nested_worktrees = count_nested(r->repo, linked, w);
	worktree_find_terminals(w, terminals, &r->usage.terminals);
	return worktree_rm_check(r->repo, w, &r->contents, &r->usage, err);
}

int worktree_rm(const struct repo_layout *repo, const struct strv *terminals, value *args,
                struct pack *out, struct error *err)
{
	AUTO(buf_free) struct buf listing = { 0 };
	AUTO(freep) char *name = value_strdup(args, "name");
	AUTO(removal_free) struct worktree_removal r = { repo, .view.directory = repo->main_root };
	struct bytes linked;

	r.force = value_bool(args, "force");
	value_strv(args, "callerEnv", &r.caller_env);
	if (worktree_read_listing(&r.view, &listing, &linked, err) < 0)
		return -1;
	for (struct bytes rest = linked; worktree_next(repo, &rest, &r.worktree);)
		if (streq(name, r.worktree.name) || streq(name, r.worktree.path))
			return scan_and_check(&r, linked, terminals, err) < 0
			               ? -1
			               : save_and_remove(&r, out, err);
	if (!value_get(args, "retryAfterMs"))
		return FAIL(err, ERR_NO_SUCH_WORKTREE,
		            "%.400s has no worktree '%.400s'; `kolu worktree ls` names them",
		            repo->main_root, name);

	/* This call is a retry, so the first try must have removed the worktree. */
	AUTO(freep) char *path = xasprintf("%s/" WORKTREE_FOLDER "/%s", repo->main_root, name);
	worktree_pack(&(struct worktree){ .name = name, .path = *name == '/' ? name : path }, out);
	pack_bool(out, "branchDeleted", false);
	return 0;
}
