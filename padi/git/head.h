/* head.h: a checkout's branch, and how it stands to its remote. Every call blocks. */
#pragma once
#include "padi/git/layout.h"
#include "padi/git/watches.h"

/* Each text may be NULL. Zero-initialised is unknown. */
struct head {
	char *branch;  /* "HEAD" if detached; during a rebase, the branch that is being rebased */
	bool detached; /* in either of those cases */
	char *commit;
	char *upstream_ref, *upstream_commit;
	char *remote, *url;  /* origin, else the first; without credentials */
	char *pushed_commit; /* of the remote's branch of the same name */
};

void head_free(struct head *h);

/* Of a change to something that head_read has watched. */
enum { HEAD_MAY_HAVE_MOVED = 1, HEAD_SURROUNDINGS = 2 };

/* Fill the empty *out, and watches unless that is NULL. On failure, -1, the branch may still be
 * known. */
int head_read(const struct layout *l, struct watches *watches, struct head *out);
/* Watch what decides which commit is checked out, as HEAD now stands. */
void head_watch_commit(const struct layout *l, struct watches *watches);

/* Count the commits that only ours, and only theirs, can reach. Returns 0 or -1. */
int head_distance(const struct layout *l, const char *ours, const char *theirs, int64_t *ahead,
                  int64_t *behind);
