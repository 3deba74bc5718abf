/* git/rescue.h: keep the commits that would go with a worktree. It blocks. */
#pragma once
#include "padi/git/contents.h"
#include "proto/wire/pack.h"

/* Put commit on a new branch of the repository. Returns its name, or NULL. The caller frees. */
char *rescue_commit(const struct layout *l, const char *commit, struct error *err);
/* The stray commits get branches. So do a submodule's, in the main checkout's copy of it; any other
 * inner repository with unpushed commits is moved out whole. Adds worktree_remove's `rescued`. */
int rescue_contents(const struct layout *l, const struct contents *c, struct pack *out,
                    struct error *err);
