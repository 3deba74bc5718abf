/* git/remotes.h: what a repository knows of its remotes without asking them. Every call blocks. */
#pragma once
#include "padi/git/repository.h"

#define LOCAL_REFS "refs/heads/"
#define REMOTE_REFS "refs/remotes/"

void remotes_list(struct git_view *view, struct strv *names);
/* The one of names that new work starts from, or NULL if the repository follows none. It is the
 * remote that the local default branch pulls from, else origin, else the one that the current
 * branch pulls from or that was cloned, else upstream. */
const char *remotes_primary(struct git_view *view, const struct strv *names);
/* The remote's default branch as last fetched, such as main, or NULL. The caller frees. */
char *remotes_default_branch(struct git_view *view, const char *remote);
/* For text such as origin/fix: the one of names that it starts with, and *branch is the rest. */
const char *remotes_split(const struct strv *names, const char *text, const char **branch);
/* As git_view_setting, for remote.REMOTE.KEY. */
const char *remotes_setting(struct git_view *view, const char *remote, const char *key);
/* Whether that is true. */
bool remotes_flag(struct git_view *view, const char *remote, const char *key);
