/* primary_remote.h: which of a repository's remotes new work starts from, that remote's default
 * branch, and the merge base with it. Calls block, but use no network. */
#pragma once
#include "padi/git/revision.h"

void remotes_list(struct safe_view *view, struct strv *names);
/* The primary remote, as docs/git.md defines it: the one that new work starts from. The result is
 * one of names, or NULL if the repository follows none. */
const char *remotes_primary(struct safe_view *view, const struct strv *names);
/* The remote's default branch as last fetched, such as main, or NULL. The caller frees. */
char *remotes_default_branch(struct safe_view *view, const char *remote);
/* Split text such as origin/fix into one of names, which is returned, and *branch. Returns NULL if
 * text starts with none of them. */
const char *remotes_split(const struct strv *names, const char *text, const char **branch);
/* Whether the setting remote.REMOTE.KEY is true. */
bool remotes_flag(struct safe_view *view, const char *remote, const char *key);
/* The merge base of HEAD with the primary remote's default branch, or else with the local main or
 * master; NULL if there is none. That branch is stored in *branch, if given. The caller frees both.
 */
char *remotes_merge_base(struct safe_view *view, char **branch);
