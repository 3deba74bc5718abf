/* worktree_rm_save_ignored.h: save a worktree's small ignored files before it is removed. People
 * write those, such as .env, while the large ones are mostly built or downloaded. It blocks. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/wire/pack.h"

/* ignored has paths relative to the worktree. The reply's `ignored` field is added to *out, even on
 * failure. Files that earlier calls saved over 30 days ago are deleted. */
int worktree_rm_save_ignored(const struct repo_layout *repo, const char *worktree,
                             const struct strv *ignored, struct pack *out, struct error *err);
