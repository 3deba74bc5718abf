/* git/objections.h: put into words what the removal of a worktree would lose. */
#pragma once
#include "padi/git/contents.h"
#include "padi/git/linked.h"

/* What is known of a worktree apart from its contents. */
struct usage {
	int64_t unpushed, nested_worktrees;
	struct strv terminals; /* their ids */
};

/* Returns 0 if nothing stands in the way. Kind "worktree-in-use". */
int objections_check(const struct layout *l, const struct linked *w, const struct contents *c,
                     const struct usage *usage, struct error *err);
