/* git/linked.h: list a repository's linked worktrees. Every call blocks. */
#pragma once
#include "padi/git/repository.h"
#include "proto/wire/pack.h"

/* Borrows from the listing. */
struct linked {
	const char *name, *path;
	const char *commit, *branch; /* each may be NULL */
	bool locked;
};

/* Ask git for them. *rest borrows from *listing, and is for linked_take. */
int linked_read(struct git_view *view, struct child_result *listing, struct bytes *rest,
                struct error *err);
/* Take the next one off *rest. False at the end. */
bool linked_take(const struct layout *l, struct bytes *rest, struct linked *out);

bool linked_is_missing(const struct linked *w);
/* The commits that no remote has, nor any other branch. -1 if unknown. */
int64_t linked_unpushed(struct git_view *view, const struct linked *w);
/* Each of terminals is an id, a space, and a directory that the terminal is in or would wake in.
 * Adds the ids of those in the worktree. */
void linked_terminals(const struct linked *w, const struct strv *terminals, struct strv *ids);
/* name, path and branch. */
void linked_pack(const struct linked *w, struct pack *out);

/* The result of worktree_list. */
int linked_list(const struct layout *l, const struct strv *terminals, struct pack *out,
                struct error *err);
