/* worktree_add_submodules.h: check out a new worktree's submodules, at any depth. It blocks. */
#pragma once
#include "padi/git/git_run.h"

/* A submodule that the main checkout has is cloned from there, which needs no network. Each one
 * that stays empty adds to *warnings. It is safe to call this again for the same worktree. */
void worktree_add_submodules(const struct child_request *request, const char *worktree,
                             const char *main_root, struct strv *warnings);
