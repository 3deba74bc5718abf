/* worktree_name.h: what a worktree and its branch may be called. */
#pragma once
#include "proto/lib/error.h"

enum { WORKTREE_NAME_MAX = 200 };

/* A name that passes is a branch name to git, and a path that stays below its folder. Any other
 * fails with ERR_BAD_WORKTREE_NAME. */
int worktree_name_check(const char *name, struct error *err);
