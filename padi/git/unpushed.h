/* unpushed.h: find the commits that would be lost if a git directory were deleted. Calls block. */
#pragma once
#include "padi/git/safe_view.h"

/* Zero-initialised is none. The caller frees tips. */
struct unpushed {
	struct strv tips; /* ids of the commits and stashes from which all others are reached */
	size_t commits, stashes;
};

/* For a whole repository, such as a submodule's: the commits that its remotes do not have. */
int unpushed_of_repository(const char *git_dir, struct unpushed *out, struct error *err);
/* For a linked worktree's own git directory: the commits that only its private refs and its reflog
 * have. Branches and tags outlive the worktree, and its HEAD is left to the caller. */
int unpushed_of_worktree(const char *git_dir, struct unpushed *out, struct error *err);
