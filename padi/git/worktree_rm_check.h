/* worktree_rm_check.h: refuse to remove a worktree that holds work, and say what to do. */
#pragma once
#include "padi/git/worktree_list.h"
#include "padi/git/worktree_rm_scan.h"

/* What is known of a worktree apart from its contents. */
struct worktree_usage {
	int64_t unpushed, nested_worktrees;
	struct strv terminals; /* their ids */
};

/* Returns 0 if the worktree may be removed, and otherwise fails with ERR_WORKTREE_IN_USE. */
int worktree_rm_check(const struct repo_layout *repo, const struct worktree *w,
                      const struct worktree_contents *contents, const struct worktree_usage *usage,
                      struct error *err);
