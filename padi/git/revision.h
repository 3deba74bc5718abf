/* revision.h: resolve refs and revisions, and count commits. Every call blocks. */
#pragma once
#include "padi/git/safe_view.h"

#define LOCAL_REFS "refs/heads/"
#define REMOTE_REFS "refs/remotes/"

/* The id of the commit that revision names, or NULL. The caller frees. */
char *revision_commit(struct safe_view *view, const char *revision);
/* The ref that revision names or points to, such as refs/heads/main, or NULL. The caller frees. */
char *revision_full_name(struct safe_view *view, const char *revision);
/* A branch's, remote branch's or tag's name without its refs/ prefix. It points into ref. */
const char *revision_short_name(const char *ref);
/* The number of commits that `git rev-list` lists for these arguments, or -1. */
int64_t revision_count(struct safe_view *view, const char *const *revisions);
