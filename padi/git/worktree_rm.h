/* worktree_rm.h: remove a linked worktree without losing work. It blocks. The steps are:
 *
 *   1. Find all that would be deleted (worktree_rm_scan.h).
 *   2. Unless the removal is forced, refuse if any of it is work (worktree_rm_check.h).
 *   3. Save the small ignored files (worktree_rm_save_ignored.h).
 *   4. Keep the commits that nothing else has (worktree_rm_rescue.h).
 *   5. Run `git worktree remove`.
 *   6. Delete the branch, if kolu made it and another branch has all its commits. */
#pragma once
#include "padi/git/worktree_list.h"
#include "proto/wire/value.h"

/* The verb worktree_remove. terminals is as for worktree_find_terminals. The refusals are
 * ERR_NO_SUCH_WORKTREE, ERR_WORKTREE_LOCKED and ERR_WORKTREE_IN_USE. */
int worktree_rm(const struct repo_layout *repo, const struct strv *terminals, value *args,
                struct pack *out, struct error *err);
