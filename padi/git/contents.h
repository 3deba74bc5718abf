/* git/contents.h: all that the removal of a linked worktree would delete. It blocks. */
#pragma once
#include "padi/git/edits.h"
#include "padi/git/unpushed.h"

/* A submodule's repository, or one that was cloned or made inside the worktree. */
struct inner_repository {
	char *git_dir;
	char *name; /* the submodule's, or its path in the worktree */
	bool is_submodule;
	bool is_unread;     /* it could not be examined */
	bool has_worktrees; /* linked ones, which need it */
	struct unpushed unpushed;
};

/* Zero-initialised is empty. */
struct contents {
	char *git_dir; /* the worktree's own folder under .git/worktrees; NULL if not found */
	struct edits edits;
	struct unpushed stray;          /* see unpushed_of_worktree */
	struct inner_repository *inner; /* each comes before its own submodules */
	size_t inner_count;
	struct strv checkouts;  /* of other repositories, by their paths in the worktree */
	struct strv operations; /* unfinished, such as "rebase in lib" */
	struct strv mounts;     /* of other file systems, by their paths in the worktree */
	struct error unknown;   /* the first check that failed; its kind is empty if none did */
};

void contents_free(struct contents *c);
/* path is the worktree's, as git lists it. It may be missing. */
void contents_find(const struct layout *l, const char *path, struct contents *out);
