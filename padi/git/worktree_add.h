/* worktree_add.h: create the branch and the worktree for a new terminal, off the event loop. */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"
#include "proto/wire/pack.h"

struct worktree_request {
	const char *repo, *name;
	const char *base;     /* may be NULL */
	const char *terminal; /* its id; a retry with the same id continues the first try's work */
	const struct strv *env; /* for git and its hooks; NULL for padi's */
	const mode_t *umask;    /* for the new files; NULL for 022 */
};

struct worktree_result {
	char *path;         /* set if the worktree exists, even after a failure; otherwise NULL */
	struct pack report; /* the fields `base` and `warning` of the create's reply */
};

/* err is NULL on success. Both are borrowed, but the callback may take result->report. */
typedef void worktree_add_done(void *context, struct worktree_result *result,
                               const struct error *err);

/* Copies the request. done never runs from inside this call. */
void worktree_add(const struct worktree_request *request, worktree_add_done *done, void *context);
