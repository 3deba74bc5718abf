/* git/edits.h: find what a checkout holds that no commit does, whatever git is set to overlook.
 * Submodules are included. Every call blocks. */
#pragma once
#include "padi/git/repository.h"

/* Paths from the top; a folder's ends in a slash. Zero-initialised is empty. */
struct edits {
	struct strv changed;    /* staged, modified or untracked */
	struct strv hidden;     /* changed, but no option makes `git status` list them */
	struct strv unfiltered; /* only a dropped filter could tell if these have changed */
	struct strv ignored;
	struct strv submodules; /* those that are checked out */
};

void edits_free(struct edits *e);
/* Add those of the checkout at top/below. below is empty or ends in a slash. After a failure *out
 * has what was found so far. */
int edits_find(const char *top, const char *below, struct edits *out, struct error *err);
/* The number of changed and hidden ones, or -1 if unknown. */
int64_t edits_count(const char *top);
