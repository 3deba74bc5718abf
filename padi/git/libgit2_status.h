/* libgit2_status.h: read a checkout with libgit2, but only where that gives git's answer, and
 * gives it as fast. Every call blocks, and returns -1 for "ask git". */
#pragma once
#include "padi/git/layout.h"
#include "padi/git/library.h"
#include "padi/git/tracked.h"

/* Returns NULL for a format, a setting or a size that is for git. The caller frees. */
git_repository *plain_open(const struct layout *l);
/* Fill the empty *t. */
int plain_tracked(git_repository *repository, struct tracked *t);
/* The number of lines that `git status --porcelain` would print. */
int64_t plain_count(git_repository *repository);

/* Whether a file of ignore rules, or of attributes, has one that libgit2 gets wrong. */
bool plain_misreads_ignores(const char *path);
bool plain_misreads_attributes(const char *path);

/* The user's own file of that name, such as ~/.config/git/ignore. The caller frees. */
char *plain_users_file(const char *name);
