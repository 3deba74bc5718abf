#include "proto/wire/scan.h"

#include <errno.h>

/* One header: how many bytes it and its payload take, and how many values it contains. */
struct item {
	uint64_t size, children;
};

/* The types 0xc0 to 0xdf: the width of the length field, the bytes that follow in any case, and
 * how many values each unit of the length stands for (none: it counts bytes). */
static const struct {
	uint8_t length_width, fixed, values;
} TYPES[32] = {
	[0x04] = { 1, 0, 0 },  [0x05] = { 2, 0, 0 }, [0x06] = { 4, 0, 0 }, /* bin */
	[0x07] = { 1, 1, 0 },  [0x08] = { 2, 1, 0 }, [0x09] = { 4, 1, 0 }, /* ext */
	[0x0a] = { 0, 4, 0 },  [0x0b] = { 0, 8, 0 },                       /* float */
	[0x0c] = { 0, 1, 0 },  [0x0d] = { 0, 2, 0 }, [0x0e] = { 0, 4, 0 }, [0x0f] = { 0, 8, 0 },
	[0x10] = { 0, 1, 0 },  [0x11] = { 0, 2, 0 }, [0x12] = { 0, 4, 0 }, [0x13] = { 0, 8, 0 },
	[0x14] = { 0, 2, 0 },  [0x15] = { 0, 3, 0 }, [0x16] = { 0, 5, 0 }, [0x17] = { 0, 9, 0 },
	[0x18] = { 0, 17, 0 },                                             /* fixext */
	[0x19] = { 1, 0, 0 },  [0x1a] = { 2, 0, 0 }, [0x1b] = { 4, 0, 0 }, /* str */
	[0x1c] = { 2, 0, 1 },  [0x1d] = { 4, 0, 1 },                       /* array */
	[0x1e] = { 2, 0, 2 },  [0x1f] = { 4, 0, 2 },                       /* map */
};

static int read_item(struct bytes in, struct item *item)
{
	uint8_t type = in.ptr[0];

	*item = (struct item){ .size = 1 };
	if (type < 0x80 || type >= 0xe0)
		return 0;
	if (type < 0xa0) {
		item->children = (uint64_t)(type & 15) * (type < 0x90 ? 2 : 1);
		return 0;
	}
	if (type < 0xc0) {
		item->size += type & 31;
		return 0;
	}
	if (type == 0xc1)
		return -EBADMSG;

	size_t width = TYPES[type & 31].length_width;
	uint64_t length = 0;
	if (in.len <= width)
		return -EAGAIN;
	for (size_t i = 1; i <= width; i++)
		length = length << 8 | in.ptr[i];
	item->children = length * TYPES[type & 31].values;
	item->size += width + TYPES[type & 31].fixed + (TYPES[type & 31].values ? 0 : length);
	return 0;
}

int scan_next(struct scan *s, struct bytes in, size_t *len_out)
{
	do {
		struct item item;
		int rc = s->at < in.len ? read_item(bytes_skip(in, s->at), &item) : -EAGAIN;

		if (rc < 0)
			return rc;
		if (item.size + item.children > s->max_bytes - s->at ||
		    item.children > s->max_values - s->values)
			return -EMSGSIZE;
		if (item.size > in.len - s->at)
			return -EAGAIN;
		if (item.children && s->depth == SCAN_DEPTH_MAX)
			return -ELOOP;

		s->at += item.size;
		s->values += item.children;
		if (s->depth)
			s->left[s->depth - 1]--;
		if (item.children)
			s->left[s->depth++] = item.children;
		while (s->depth && !s->left[s->depth - 1])
			s->depth--;
	} while (s->depth);

	*len_out = s->at;
	s->at = s->values = 0;
	return 0;
}
