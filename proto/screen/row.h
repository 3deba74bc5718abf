/* row.h: one screen row in its compact, self-contained form. Saved screens and history are both
 * rows laid end to end, unaligned. */
#pragma once
#include "proto/base/base.h"

enum { ROW_SIZE_MAX = 60000 };

enum row_flag {
	ROW_WRAPPED = 1 << 0, /* the logical line goes on in the next row */
};

/* Every row starts with this. The store needs no more than the head to file rows. */
struct row_head {
	uint16_t size; /* of the whole row, this head included */
	uint16_t flags;
};

/* Take one row off the front of *in; *row borrows from it. False at the end of *in, or where the
 * size does not fit. */
static inline bool row_next(struct bytes *in, struct row_head *head, struct bytes *row)
{
	if (in->len < sizeof *head)
		return false;
	memcpy(head, in->ptr, sizeof *head);
	if (head->size < sizeof *head || head->size > in->len)
		return false;
	*row = (struct bytes){ in->ptr, head->size };
	*in = bytes_skip(*in, head->size);
	return true;
}
