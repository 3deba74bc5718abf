/* uncommitted.h: find the files of a checkout and its submodules that no commit holds, including
 * the changes that an index flag or a setting hides from `git status`. Every call blocks. */
#pragma once
#include "padi/git/safe_view.h"

/* Paths are relative to the top, and a folder's ends in a slash. Zero-initialised is empty. */
struct uncommitted {
	struct strv changed;    /* staged, modified or untracked */
	struct strv hidden;     /* changed, but no option makes `git status` list them */
	struct strv unfiltered; /* only a dropped filter could tell whether these have changed */
	struct strv ignored;
	struct strv submodules; /* the checked-out submodules that were searched */
};

void uncommitted_free(struct uncommitted *files);
/* Add the files of the checkout at top/prefix. prefix is empty or ends in a slash. After a failure,
 * *out has what was found so far. */
int uncommitted_find(const char *top, const char *prefix, struct uncommitted *out,
                     struct error *err);
/* The number of changed and hidden files, or -1 if it is unknown. */
int64_t uncommitted_count(const char *top);
