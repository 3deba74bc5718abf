/* worktree_rm_scan.h: find all that the removal of a linked worktree would delete. It blocks. */
#pragma once
#include "padi/git/uncommitted.h"
#include "padi/git/unpushed.h"

/* A submodule's repository, or one that was cloned or created inside the worktree. */
struct inner_repository {
	char *git_dir;
	char *name; /* the submodule's name, or the repository's path in the worktree */
	bool is_submodule;
	bool is_unreadable;
	bool has_worktrees; /* linked worktrees elsewhere depend on it */
	struct unpushed unpushed;
};

/* Zero-initialised is empty. Paths in the lists are relative to the worktree. */
struct worktree_contents {
	char *git_dir; /* its own folder under .git/worktrees; NULL if that was not found */
	struct uncommitted files;
	struct unpushed branchless;     /* from unpushed_of_worktree */
	struct inner_repository *inner; /* each comes before its own submodules */
	size_t inner_count;
	struct strv checkouts;  /* of submodules and other repositories */
	struct strv operations; /* unfinished ones, such as "rebase in lib" */
	struct strv mounts;     /* of other file systems */
	struct error failure;   /* of the first check that failed, if any */
};

void worktree_rm_scan_free(struct worktree_contents *contents);
/* path is the worktree's, as git lists it. The folder may be missing. */
void worktree_rm_scan(const struct repo_layout *repo, const char *path,
                      struct worktree_contents *out);
