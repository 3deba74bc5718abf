/* checkout_state.h: all that the git sensor knows of one worktree or bare repository, kept up to
 * date while anyone has a reference to it. git_watch.h has the overview. No call blocks. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/lib/loop.h"
#include "proto/wire/pack.h"

struct checkout_state;

/* For clients that read a checkout themselves, and need to know when to read it again. No number is
 * used twice, not even by the next padi. Zero-initialised is no checkout. */
struct checkout_version {
	const char *top;       /* borrowed; NULL in a bare repository */
	int64_t version;       /* changes after each scan, and when the upstream moves */
	int64_t index_version; /* changes when the index, HEAD or an ignore rule may have changed */
};

/* Find or create the state of this checkout, and return a reference. changed is called on the loop,
 * with the state, whenever the calls below may give a new answer. */
struct checkout_state *checkout_state_get(const struct repo_layout *repo, loop_fn *changed);
/* Both accept NULL. */
struct checkout_state *checkout_state_ref(struct checkout_state *c);
void checkout_state_unref(struct checkout_state *c);
/* Read again whatever inotify does not cover, unless that was done recently. */
void checkout_state_refresh(struct checkout_state *c);

bool checkout_state_is_pending(const struct checkout_state *c);
/* c may be NULL. */
struct checkout_version checkout_state_version(const struct checkout_state *c);
/* Add a Record's git and pr. c may be NULL. */
void checkout_state_describe(const struct checkout_state *c, struct pack *out);
/* Add an entry of git_getCost for each checkout to an open list. */
void checkout_state_describe_costs(struct pack *out);
