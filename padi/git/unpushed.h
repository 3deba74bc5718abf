/* git/unpushed.h: find the commits that would be lost with a git folder. Every call blocks. */
#pragma once
#include "padi/git/repository.h"

/* Zero-initialised is none. */
struct unpushed {
	struct strv tips; /* the ids of commits and stashes, from which all of them are reached */
	size_t commits, stashes;
};

void unpushed_free(struct unpushed *u);
/* For a whole repository, such as a submodule's: what its remotes do not have. */
int unpushed_of_repository(const char *git_dir, struct unpushed *out, struct error *err);
/* For a linked worktree's own folder, whose branches and tags outlive it: what only its own refs
 * and its reflog have. What HEAD has is left out. */
int unpushed_of_worktree(const char *git_dir, struct unpushed *out, struct error *err);
