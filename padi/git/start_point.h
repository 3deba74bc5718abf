/* git/start_point.h: choose the commit that a new worktree's branch starts at. It blocks. */
#pragma once
#include "padi/git/fetch.h"

/* Zero-initialised is none. */
struct start_point {
	char *commit;
	char *ref; /* in full, such as refs/remotes/origin/main; else the revision as it was given
	            */
};

void start_point_free(struct start_point *s);

/* In this order: base, unless it is NULL; a remote's branch called name; the primary remote's
 * present default branch; HEAD. The remotes are asked first. What the user should know of them is
 * added to warnings. Kinds "bad-base" and "git-failed". */
int start_point_find(const struct network *network, const char *name, const char *base,
                     struct start_point *out, struct strv *warnings, struct error *err);
