/* git_watch.h: the git sensor, which follows a directory's repository and pull request.
 *
 *   git_watch (one for each terminal, and for each path that git_waitForChange follows)
 *     -> repo_lookup (one for each directory; in git_watch.c): which repository is it in?
 *          -> checkout_watch (one for each worktree), which has four parts:
 *               the branch and its remote      head_and_upstream.h
 *               the distance from upstream     head_and_upstream.h
 *               the number of dirty files      dirty_count.h, with tree_watch.h and status.h
 *               the pull request               pr_poller.h, with pull_request.h, which runs gh
 *
 * The lookup and each of the four parts is a debounced job, which reads on a thread of its own and
 * publishes its result on the event loop. So a slow part delays no other, and no call here blocks.
 * The jobs that read the file system put an inotify watch (inotify_set.h) on each file before they
 * read it, and an event on such a watch schedules the job again. A new branch or commit schedules
 * the other three parts. Timers are used only to retry a failure, when watches have run out, and
 * for gh. */
#pragma once
#include "padi/git/checkout_watch.h"

struct git_watch;

/* changed is called when git_watch_describe or git_watch_is_pending may give a new answer. It must
 * not free a watch or give one another directory. */
struct git_watch *git_watch_new(loop_fn *changed, void *context);
/* watch may be NULL. */
void git_watch_free(struct git_watch *watch);
/* Follow this directory. This also tells the sensor that the result is in use, so that what inotify
 * cannot cover is read again if it is old. It is cheap if the directory is the same as before. */
void git_watch_set_directory(struct git_watch *watch, const char *directory);
/* Whether a change is known that git_watch_describe will show in a moment. watch may be NULL. */
bool git_watch_is_pending(const struct git_watch *watch);
/* Whether the first search for the directory's repository has ended, or has taken too long. */
bool git_watch_is_resolved(const struct git_watch *watch);
struct checkout_version git_watch_version(const struct git_watch *watch);

/* Add a Record's git and pr. watch may be NULL. */
void git_watch_describe(const struct git_watch *watch, struct pack *out);
