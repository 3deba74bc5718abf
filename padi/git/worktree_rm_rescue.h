/* worktree_rm_rescue.h: keep the commits that the removal of a worktree would lose. It blocks. */
#pragma once
#include "padi/git/worktree_rm_scan.h"
#include "proto/wire/pack.h"

/* Put the commit on a new branch. Returns its name, or NULL on failure. The caller frees. */
char *worktree_rm_rescue_commit(const struct repo_layout *repo, const char *commit,
                                struct error *err);
/* The branchless commits get branches. So do a submodule's, in the main checkout's copy of it. Any
 * other inner repository that holds work is moved out whole. Adds `rescued` to the reply. */
int worktree_rm_rescue(const struct repo_layout *repo, const struct worktree_contents *contents,
                       struct pack *out, struct error *err);
