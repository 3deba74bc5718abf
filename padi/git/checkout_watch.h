/* checkout_watch.h: all that the git sensor knows of one worktree or bare repository, kept up to
 * date while anyone has a reference to it. git_watch.h has the overview. No call blocks. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/lib/loop.h"
#include "proto/wire/pack.h"

struct checkout_watch;

/* For clients that read a checkout themselves, and need to know when to read it again. No number is
 * used twice, not even by the next padi. Zero-initialised is no checkout. */
struct checkout_version {
	const char *top;       /* borrowed; NULL in a bare repository */
	int64_t version;       /* changes after each scan, and when the upstream moves */
	int64_t index_version; /* changes when the index, HEAD or an ignore rule may have changed */
};

/* Find or create the state of this checkout, and return a reference. changed is called on the loop,
 * with the state, whenever the calls below may give a new answer. */
struct checkout_watch *checkout_watch_get(const struct repo_layout *repo, loop_fn *changed);
/* Both accept NULL. */
struct checkout_watch *checkout_watch_ref(struct checkout_watch *c);
void checkout_watch_unref(struct checkout_watch *c);
/* Read again whatever inotify does not cover, unless that was done recently. */
void checkout_watch_refresh(struct checkout_watch *c);

bool checkout_watch_is_pending(const struct checkout_watch *c);
/* c may be NULL. */
struct checkout_version checkout_watch_version(const struct checkout_watch *c);
/* Add a Record's git and pr. c may be NULL. */
void checkout_watch_describe(const struct checkout_watch *c, struct pack *out);
/* Add an entry of git_getCost for each checkout to an open list. */
void checkout_watch_describe_costs(struct pack *out);
