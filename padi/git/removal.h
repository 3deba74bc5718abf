/* git/removal.h: remove a linked worktree, unless work would be lost with it. It blocks. */
#pragma once
#include "padi/git/linked.h"
#include "proto/wire/value.h"

/* worktree_remove. terminals are as for linked_terminals. Kinds "no-such-worktree",
 * "worktree-locked" and "worktree-in-use". */
int removal_run(const struct layout *l, const struct strv *terminals, value *args, struct pack *out,
                struct error *err);
