/* git_watch.h: the repository and the pull request of a directory, kept up to date.
 * No call blocks. Watches on one worktree share its scans. */
#pragma once
#include "padi/git/edition.h"
#include "proto/lib/loop.h"
#include "proto/wire/pack.h"

struct git_watch;

/* stirred runs when git_describe or git_watch_is_pending may say something else. It only sets a
 * timer, so it may be called from anywhere. */
struct git_watch *git_watch_new(loop_fn *stirred, void *context);
/* Harmless on NULL. */
void git_watch_free(struct git_watch *w);
/* Called at every look at the terminal, so it costs little if the directory is the same. */
void git_watch_move(struct git_watch *w, const char *directory);
/* Whether a change is known of that git_describe does not show yet. Listings wait briefly.
 * w may be NULL. */
bool git_watch_is_pending(const struct git_watch *w);
/* Whether it is known which repository the directory is in, if any. */
bool git_watch_is_settled(const struct git_watch *w);
struct edition git_watch_edition(const struct git_watch *w);

/* Add a Record's git and pr. w may be NULL. */
void git_describe(const struct git_watch *w, struct pack *out);
