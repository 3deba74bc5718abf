/* follow.h: hear of each change to some resources, across restarts of the daemons. */
#pragma once
#include "clients/surface/resource.h"

struct follower {
	const struct address *addresses;
	size_t count;
	/* Told each value at the start, in order, and later each that differs from the last. */
	void (*changed)(const struct follower *f, size_t index, json_t *now, bool first);
	void *context;
	json_t *seen; /* the last values; NULL at first. Kept, so that following can be resumed */
};

/* Blocks until padi is lost for good, has been stopped (kind "stopped") or refuses.
 * Returns whether it was reached at all. */
bool follow(struct link *padi, struct follower *f, struct error *err);
