#include "padi/git/worktree_rm_rescue.h"

#include <stdio.h>
#include <unistd.h>

#include "padi/git/worktree_list.h"
#include "proto/lib/file.h"

#define RESCUED_BRANCH "rescued-%.12s"

struct rescue_report {
	struct pack *out;
	bool is_open;
};

static void add_to_report(struct rescue_report *report, const char *git_dir, const char *branch)
{
	if (!report->is_open)
		pack_list(report->out, "rescued");
	report->is_open = true;
	pack_map(report->out, NULL);
	pack_str(report->out, "gitDir", git_dir);
	pack_str(report->out, "branch", branch);
	pack_end(report->out);
}

char *worktree_rm_rescue_commit(const struct repo_layout *repo, const char *commit,
                                struct error *err)
{
	AUTO(freep) char *name = xasprintf(RESCUED_BRANCH, commit);

	if (git_run(&(struct child_request){ .directory = repo->main_root },
	            WORDS("branch", "--quiet", "--", name, commit), err) < 0)
		return NULL;
	return xstrdup(name);
}

/* Fetch a submodule's unpushed commits into the main checkout's copy of it, where `git submodule
 * update` finds them once the worktree's branch has been merged. Returns whether that has kept
 * everything. */
static bool fetch_into_copy(const struct repo_layout *repo, const struct inner_repository *inner,
                            struct rescue_report *report)
{
	AUTO(freep) char *copy = xasprintf("%s/modules/%s", repo->common_dir, inner->name);
	struct child_request request = { .directory = copy, .timeout_ms = WORKTREE_CHECKOUT_MS };

	if (!inner->is_submodule || !path_exists(copy, "HEAD"))
		return false;
	for (size_t i = 0; i < inner->unpushed.tips.count; i++) {
		const char *tip = inner->unpushed.tips.items[i];
		AUTO(freep) char *branch = xasprintf(RESCUED_BRANCH, tip);
		AUTO(freep) char *refspec = xasprintf("%s:" LOCAL_REFS "%s", tip, branch);

		/* git skips a ref from a shallow repository without failing, so check for it. */
		if (git_run(&request,
		            WORDS("fetch", "--quiet", "--no-tags", "--no-auto-gc",
		                  "--no-recurse-submodules", "--no-write-fetch-head", "--",
		                  inner->git_dir, refspec),
		            NULL) < 0 ||
		    git_run(&request, WORDS("show-ref", "--verify", strchr(refspec, ':') + 1),
		            NULL) < 0)
			return false;
		add_to_report(report, copy, branch);
	}
	/* A fetch does not bring LFS's files. */
	return !path_exists(inner->git_dir, "lfs/objects");
}

static int move_out(const struct repo_layout *repo, const struct inner_repository *inner,
                    struct rescue_report *report, struct error *err)
{
	AUTO(freep) char *folder = xasprintf("%s/kolu/rescued", repo->common_dir);
	AUTO(freep) char *name = xasprintf("%.100s", inner->name);

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '-';
	AUTO(freep) char *path = xasprintf("%s/%s-XXXXXX", folder, name);
	file_make_directory(folder);
	if (!mkdtemp(path) || rename(inner->git_dir, path) < 0) {
		error_set_system(err, "cannot keep the commits in %s; move or delete it yourself",
		                 inner->git_dir);
		rmdir(path);
		return -1;
	}
	AUTO(freep) char *config = xasprintf("%s/config", path);
	struct child_request request = { .directory = repo->main_root };
	git_run(&request, WORDS("config", "--file", config, "--unset", "core.worktree"), NULL);
	git_run(&request, WORDS("config", "--file", config, "core.bare", "true"), NULL);
	add_to_report(report, path, NULL);
	return 0;
}

int worktree_rm_rescue(const struct repo_layout *repo, const struct worktree_contents *c,
                       struct pack *out, struct error *err)
{
	struct rescue_report report = { .out = out };

	for (size_t i = 0; i < c->branchless.tips.count; i++) {
		AUTO(freep)
		char *branch = worktree_rm_rescue_commit(repo, c->branchless.tips.items[i], err);

		if (!branch)
			return -1;
		add_to_report(&report, repo->common_dir, branch);
	}
	for (size_t i = c->inner_count; i--;) {
		const struct inner_repository *inner = &c->inner[i];

		if ((inner->is_unreadable || inner->has_worktrees ||
		     (inner->unpushed.tips.count && !fetch_into_copy(repo, inner, &report))) &&
		    move_out(repo, inner, &report, err) < 0)
			return -1;
	}
	if (report.is_open)
		pack_end(out);
	return 0;
}
