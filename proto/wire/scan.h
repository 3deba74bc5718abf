/* scan.h: find the end of a MessagePack value in a byte stream, allocating nothing.
 * msgpack-c reserves whatever a header claims, so nothing reaches it that has not passed here. */
#pragma once
#include "proto/lib/base.h"

enum { SCAN_DEPTH_MAX = 16 };

/* Set the limits and zero the rest. The scan resumes where it stopped, so a message that trickles
 * in costs no more than one that arrives whole. */
struct scan {
	size_t max_bytes, max_values;
	size_t at, values;
	unsigned depth;
	size_t left[SCAN_DEPTH_MAX]; /* values still to come in each open container */
};

/* in starts at the value, and has only grown since the last call. Returns 0 with the value's length
 * (and starts afresh), -EAGAIN, -EMSGSIZE, -ELOOP (too deep) or -EBADMSG. */
int scan_next(struct scan *s, struct bytes in, size_t *len_out);
