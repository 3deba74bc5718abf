/* worktree_list.h: list a repository's linked worktrees. It also has what worktree_add.h and
 * worktree_rm.h share. Every call blocks. */
#pragma once
#include "padi/git/revision.h"
#include "proto/wire/pack.h"

#define WORKTREE_FOLDER ".worktrees"
/* The start of the first reflog entry of a branch that kolu has made. "ID from REF" follows. */
#define WORKTREE_BRANCH_MARK "kolu: created for terminal "

/* The longest that a checkout and its hooks may take. */
enum { WORKTREE_CHECKOUT_MS = 600000 };

/* The strings point into the listing. */
struct worktree {
	const char *name, *path;
	const char *commit, *branch; /* each may be NULL */
	bool locked;
};

/* Fill *listing by running git. *linked is the part of it after the main checkout. */
int worktree_read_listing(struct safe_view *view, struct buf *listing, struct bytes *linked,
                          struct error *err);
/* Take the next worktree off *linked. Returns false at the end. */
bool worktree_next(const struct repo_layout *repo, struct bytes *linked, struct worktree *out);

bool worktree_is_missing(const struct worktree *w);
/* The number of its commits that no remote and no other branch has, or -1 if that is unknown. */
int64_t worktree_count_unpushed(struct safe_view *view, const struct worktree *w);
/* Add to *ids each terminal that is in the worktree. Each of terminals is an id, a space, and a
 * directory that the terminal is in or would wake in. */
void worktree_find_terminals(const struct worktree *w, const struct strv *terminals,
                             struct strv *ids);
/* Add its name, path and branch. */
void worktree_pack(const struct worktree *w, struct pack *out);
/* What follows WORKTREE_BRANCH_MARK, or NULL if kolu did not make the branch. The caller frees. */
char *worktree_branch_mark(struct safe_view *view, const char *branch);

/* The verb worktree_list. */
int worktree_list(const struct repo_layout *repo, const struct strv *terminals, struct pack *out,
                  struct error *err);
