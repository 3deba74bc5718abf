/* git/linked.h: list and remove a repository's linked worktrees. Both block. */
#pragma once
#include "padi/git/repository.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Each of terminals is an id, a space, and a directory that the terminal is in or would wake in. */
int linked_list(const struct layout *l, const struct strv *terminals, struct pack *out,
                struct error *err);
/* Kinds "no-such-worktree", "worktree-locked" and "worktree-in-use". */
int linked_remove(const struct layout *l, const struct strv *terminals, value *args,
                  struct pack *out, struct error *err);
