/* head_and_upstream.h: read a checkout's branch, remote and distance from upstream. libgit2 does it
 * where it supports the repository, which takes no process, and git otherwise. Calls block. */
#pragma once
#include "padi/git/inotify_set.h"
#include "padi/git/repo_layout.h"

/* Each string may be NULL. Zero-initialised is unknown. */
struct head {
	char *branch;  /* "HEAD" if detached; during a rebase, the branch that is being rebased */
	bool detached; /* true in both of those cases */
	char *commit;
	char *upstream_ref, *upstream_commit;
	char *remote, *url;  /* origin, or else the first remote; the URL has no credentials */
	char *pushed_commit; /* of that remote's branch of the same name */
};

void head_free(struct head *head);

/* The tag of the watches on the files that decide which commit is checked out. */
enum { HEAD_MAY_HAVE_MOVED = 1 };

/* Fill the empty *out. Unless watches is NULL, it is refilled with all that the result depends on.
 * Returns 0 or -1; after a failure the branch may still be known. */
int head_read(const struct repo_layout *repo, struct inotify_set *watches, struct head *out);
/* Watch only HEAD and the ref that it names. */
void head_watch_commit(const struct repo_layout *repo, struct inotify_set *watches);

/* The numbers of commits that only ours, and only theirs, can reach. */
struct head_distance {
	int64_t ahead, behind;
};
#define HEAD_DISTANCE_UNKNOWN ((struct head_distance){ -1, -1 })

struct head_distance head_distance(const struct repo_layout *repo, const char *ours,
                                   const char *theirs);
