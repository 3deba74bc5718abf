/* shared_output.h: a piece of output that several searches have queued. It is stored once, and its
 * escapes are stripped once. Any thread may call these. */
#pragma once
#include <pthread.h>

#include "proto/screen/strip.h"

struct shared_output {
	uint64_t offset;
	struct bytes bytes;
	/* The rest is private. */
	size_t references;
	pthread_mutex_t lock; /* for the stripping */
	bool is_stripped;
	enum strip_state state_before, state_after;
	struct buf stripped;
};

/* The piece that has these bytes at this offset. If there is none, it is made with a copy. */
struct shared_output *shared_output_get(uint64_t offset, struct bytes bytes);
void shared_output_drop(struct shared_output *piece);
/* As strip_escapes on all of its bytes. */
void shared_output_strip(struct shared_output *piece, enum strip_state *state, struct buf *out);
