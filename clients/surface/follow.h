/* follow.h: report each change to some resources, across restarts of the daemons. */
#pragma once
#include "clients/surface/resource.h"

struct follower {
	const struct address *addresses;
	size_t count;
	/* Called for each value at the start, in order, and later for each value that changes. */
	void (*changed)(const struct follower *f, size_t index, json_t *now, bool first);
	void *context;
	json_t *seen; /* the last values, NULL at first; a later call resumes from them */
};

/* Blocks until padi is lost for good, is stopped (ERR_STOPPED) or refuses. Returns whether padi was
 * reached at all. */
bool follow(struct rpc_client *padi, struct follower *f, struct error *err);
