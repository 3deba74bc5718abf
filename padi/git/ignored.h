/* git/ignored.h: save a worktree's small ignored files before it is removed. It blocks.
 * Those are the ones that people write, such as .env; the large ones are mostly built or
 * downloaded. */
#pragma once
#include "padi/git/repository.h"
#include "proto/wire/pack.h"

/* ignored has paths from the top of the worktree. Adds worktree_remove's `ignored`, also when it
 * fails, and deletes what earlier calls have saved once that is old. */
int ignored_save(const struct layout *l, const char *worktree, const struct strv *ignored,
                 struct pack *out, struct error *err);
