/* git/repository.h: the repository that a request names. Every call blocks. */
#pragma once
#include "padi/sensors/git/command.h"
#include "padi/sensors/git/layout.h"

#define WORKTREES_FOLDER ".worktrees"
/* With a terminal's id after it, the first entry in the reflog of a branch that kolu has made. */
#define BRANCH_MARK "kolu: created for terminal "

/* path is absolute, and anywhere in it. Kinds "relative-repo" and "not-a-repository". */
int repository_find(const char *path, struct layout *out, struct error *err);
/* The id of the commit that revision names, or NULL. The caller frees. */
char *repository_commit(const struct child_request *how, const char *revision);
/* Origin's default branch as last fetched, such as origin/main, or NULL. The caller frees. */
char *repository_default_branch(const struct child_request *how);
/* Whether the branch was made for that terminal, or with "" for any. */
bool repository_branch_has_mark(const struct child_request *how, const char *branch,
                                const char *terminal);
