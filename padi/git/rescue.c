#include "padi/git/rescue.h"

#include <stdio.h>
#include <unistd.h>

#include "padi/git/worktree.h"
#include "proto/lib/file.h"

#define RESCUED_BRANCH "rescued-%.12s"

struct report {
	struct pack *out;
	bool is_open;
};

static void report(struct report *r, const char *git_dir, const char *branch)
{
	if (!r->is_open)
		pack_list(r->out, "rescued");
	r->is_open = true;
	pack_map(r->out, NULL);
	pack_str(r->out, "gitDir", git_dir);
	pack_str(r->out, "branch", branch);
	pack_end(r->out);
}

char *rescue_commit(const struct layout *l, const char *commit, struct error *err)
{
	AUTO(freep) char *name = xasprintf(RESCUED_BRANCH, commit);

	if (repository_run(&(struct child_request){ .directory = l->main_root },
	                   WORDS("branch", "--quiet", "--", name, commit), err) < 0)
		return NULL;
	return xstrdup(name);
}

/* There `git submodule update` finds them, once the worktree's branch has been merged. */
static bool fetch_into_copy(const struct layout *l, const struct inner_repository *inner,
                            struct report *r)
{
	AUTO(freep) char *copy = xasprintf("%s/modules/%s", l->common_dir, inner->name);
	struct child_request how = { .directory = copy, .timeout_ms = WORKTREE_CHECKOUT_MS };
	struct error ignored;

	if (!inner->is_submodule || !layout_has(copy, "HEAD"))
		return false;
	for (size_t i = 0; i < inner->unpushed.tips.count; i++) {
		const char *tip = inner->unpushed.tips.items[i];
		AUTO(freep) char *branch = xasprintf(RESCUED_BRANCH, tip);
		AUTO(freep) char *refspec = xasprintf("%s:refs/heads/%s", tip, branch);

		/* git passes over a ref from a shallow repository, and does not fail. */
		if (repository_run(&how,
		                   WORDS("fetch", "--quiet", "--no-tags", "--no-auto-gc",
		                         "--no-recurse-submodules", "--no-write-fetch-head", "--",
		                         inner->git_dir, refspec),
		                   &ignored) < 0 ||
		    repository_run(&how, WORDS("show-ref", "--verify", strchr(refspec, ':') + 1),
		                   &ignored) < 0)
			return false;
		report(r, copy, branch);
	}
	/* A fetch does not bring LFS's files. */
	return !layout_has(inner->git_dir, "lfs/objects");
}

static int move_out(const struct layout *l, const struct inner_repository *inner, struct report *r,
                    struct error *err)
{
	AUTO(freep) char *folder = xasprintf("%s/kolu/rescued", l->common_dir);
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
	struct child_request how = { .directory = l->main_root };
	struct error ignored;
	repository_run(&how, WORDS("config", "--file", config, "--unset", "core.worktree"),
	               &ignored);
	repository_run(&how, WORDS("config", "--file", config, "core.bare", "true"), &ignored);
	report(r, path, NULL);
	return 0;
}

int rescue_contents(const struct layout *l, const struct contents *c, struct pack *out,
                    struct error *err)
{
	struct report r = { .out = out };

	for (size_t i = 0; i < c->stray.tips.count; i++) {
		AUTO(freep) char *branch = rescue_commit(l, c->stray.tips.items[i], err);

		if (!branch)
			return -1;
		report(&r, l->common_dir, branch);
	}
	for (size_t i = c->inner_count; i--;) {
		const struct inner_repository *inner = &c->inner[i];

		if ((inner->is_unread || inner->has_worktrees ||
		     (inner->unpushed.tips.count && !fetch_into_copy(l, inner, &r))) &&
		    move_out(l, inner, &r, err) < 0)
			return -1;
	}
	if (r.is_open)
		pack_end(out);
	return 0;
}
