/* snapshot_content.h: the second step of a snapshot, which gives each changed file its id: borrowed
 * from the repository, copied into the store or else opaque (see snapshot_store.h). It blocks. */
#pragma once
#include "padi/git/snapshot_walk.h"

/* Update the nodes of walk->unread. room_bytes is how much more the store may hold. Finding what
 * can be borrowed costs as much as listing the repository, so with a few files it is done only if
 * is_first. */
int snapshot_content_record(struct snapshot_walk *walk, struct snapshot_store *store,
                            int64_t room_bytes, bool is_first, struct error *err);
