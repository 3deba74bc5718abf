/* worktree_rm_ignored.h: save a worktree's small ignored files before it is removed. People write
 * those, such as .env, while the large ones are mostly built or downloaded. It blocks. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/wire/pack.h"

/* ignored has paths relative to the worktree. This adds worktree_remove's `ignored`, even if it
 * fails. It also deletes what earlier calls have saved, once that is 30 days old. */
int worktree_rm_ignored_save(const struct repo_layout *repo, const char *worktree,
                             const struct strv *ignored, struct pack *out, struct error *err);
