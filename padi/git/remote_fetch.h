/* remote_fetch.h: ask a repository's remotes which branches they have now, and fetch from them.
 * Requests that overlap in time share a fetch, and a remote's failure to answer. Every call blocks,
 * for a bounded time. */
#pragma once
#include "padi/git/primary_remote.h"

/* What the remotes of one request share. */
struct fetch_context {
	const struct child_request *request; /* for the git that uses the network */
	struct safe_view *view;              /* of the same repository; open */
	int64_t requested_ms;                /* clock_now_ms() when the user's request came */
};

/* The caller sets the first three fields, and frees listing. */
struct remote_fetch {
	const struct fetch_context *context;
	const char *name;
	bool is_secondary;  /* it gets only a third of the time to answer */
	bool answered;      /* listing is valid */
	struct buf listing; /* the output of `git ls-remote` */
	struct error err;   /* the last failure, if any */
};

/* How long a remote may take to answer, or to be fetched. */
int64_t remote_fetch_timeout_ms(void);

/* Run `git ls-remote` for all the remotes at once. */
void remote_fetch_listings(struct remote_fetch *remotes, size_t count);
/* The commit that the listing gives for the branch, or NULL. The caller frees. */
char *remote_fetch_listed_commit(const struct remote_fetch *remote, const char *branch);
/* The branch that the listing gives for the remote's HEAD, or NULL. The caller frees. */
char *remote_fetch_listed_head(const struct remote_fetch *remote);

/* Run `git fetch REMOTE`, if the remote has answered. */
void remote_fetch_all(struct remote_fetch *remote);
/* Bring REMOTE/BRANCH up to date, whatever the remote's refspecs are. Returns its commit, or NULL
 * if there is none. If remote->err is set, it is from an earlier fetch. The caller frees. */
char *remote_fetch_branch(struct remote_fetch *remote, const char *branch);
