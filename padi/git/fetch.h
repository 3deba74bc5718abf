/* git/fetch.h: ask a repository's remotes what they have now, and fetch from them. Every call
 * blocks, for a bounded time. */
#pragma once
#include "padi/git/remotes.h"

/* One request's use of the network. Requests that overlap share a fetch, and a remote's failure. */
struct network {
	const struct child_request *how; /* for the git that does it */
	struct git_view *view;           /* of the same repository, and open */
	int64_t asked_ms;                /* clock_now_ms() when the request came */
};

struct remote {
	const struct network *network;
	const char *name;
	bool is_minor;      /* it gets a third of the time to answer */
	bool answered;      /* and then listing is what it has */
	struct buf listing; /* from `git ls-remote` */
	struct error err;   /* the last failure; its kind is empty if there was none */
};

/* How long a remote may take to answer, or to be fetched. */
int64_t fetch_timeout_ms(void);

/* Ask them all at once. Each needs its network and name, and its listing freed. */
void fetch_listings(struct remote *remotes, size_t count);
/* The commit that the remote has said its branch is at, or NULL. The caller frees. */
char *fetch_listed_commit(const struct remote *r, const char *branch);
/* The branch that the remote has said its HEAD is on, or NULL. The caller frees. */
char *fetch_listed_head(const struct remote *r);

/* `git fetch REMOTE`, if it has answered. */
void fetch_all(struct remote *r);
/* Bring REMOTE/BRANCH up to date, whatever the remote's refspecs are. Returns its commit, which is
 * the last fetched if r->err is set, or NULL if there is none. The caller frees. */
char *fetch_branch(struct remote *r, const char *branch);
