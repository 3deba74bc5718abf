/* git/worktree.h: make a terminal's worktree, with the git command, off the event loop. */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"
#include "proto/wire/pack.h"

/* The longest that a checkout and its hooks may take. */
enum { WORKTREE_CHECKOUT_MS = 600000 };

struct worktree_request {
	const char *repo, *name;
	const char *base;       /* may be NULL */
	const char *terminal;   /* its id: a retry for the same one finds what the first try made */
	const struct strv *env; /* for git and its hooks; NULL for padi's */
	const mode_t *umask;    /* of its files; NULL for 022 */
};

struct worktree_made {
	char *path; /* NULL if there is none. It is set even on failure, if the worktree exists */
	struct pack report; /* lifecycle_create's base and warning */
};

/* err is NULL on success. Both are borrowed, but made->report may be taken. It never runs from
 * inside worktree_create. */
typedef void worktree_done(void *context, struct worktree_made *made, const struct error *err);

/* Copies the request. */
void worktree_create(const struct worktree_request *request, worktree_done *done, void *context);
