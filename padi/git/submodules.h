/* git/submodules.h: check out the submodules of a new worktree. It blocks. */
#pragma once
#include "padi/git/repository.h"

/* Nested ones too. One that the checkout at source has is cloned from there, which needs no
 * network. It may be repeated. Each that stays empty adds to warnings. */
void submodules_fill(const struct child_request *how, const char *worktree, const char *source,
                     struct strv *warnings);
