/* worktree_add_base.h: choose the commit that a new worktree's branch starts at. It blocks. */
#pragma once
#include "padi/git/remote_fetch.h"

/* Zero-initialised is none. */
struct start_point {
	char *commit;
	char *ref; /* a full name such as refs/remotes/origin/main, or else the revision as given */
};

void worktree_add_base_free(struct start_point *start);

/* Ask the remotes what they have now, and then take the first of these: base, unless it is NULL; a
 * remote's branch called name; the primary remote's default branch; HEAD. Problems with the remotes
 * are added to *warnings. Fails with ERR_BAD_BASE or ERR_GIT_FAILED. */
int worktree_add_base_find(const struct fetch_context *fetch, const char *name, const char *base,
                           struct start_point *out, struct strv *warnings, struct error *err);
