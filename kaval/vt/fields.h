/* fields.h: take apart the text of an OSC or DCS. */
#pragma once
#include "proto/lib/base.h"

/* Take the text up to separator, or all of it, off the front of *in. */
static inline struct bytes field_next(struct bytes *in, char separator)
{
	const uint8_t *end = memchr(in->ptr, separator, in->len);
	struct bytes field = { in->ptr, end ? (size_t)(end - in->ptr) : in->len };

	*in = bytes_skip(*in, field.len + (end != NULL));
	return field;
}

static inline bool field_is(struct bytes field, const char *text)
{
	return bytes_equal(field, bytes_of(text));
}

/* If *in starts with prefix, take that off. */
static inline bool field_strip(struct bytes *in, const char *prefix)
{
	size_t len = strlen(prefix);

	if (in->len < len || memcmp(in->ptr, prefix, len) != 0)
		return false;
	*in = bytes_skip(*in, len);
	return true;
}

static inline bool field_has(struct bytes field, char byte)
{
	return memchr(field.ptr, byte, field.len);
}

/* In "a=1:b=2", the value after a key such as "b="; empty if there is none. */
static inline struct bytes field_value(struct bytes pairs, const char *key)
{
	while (pairs.len) {
		struct bytes pair = field_next(&pairs, ':');

		if (field_strip(&pair, key))
			return pair;
	}
	return pairs;
}

/* One to six digits of base 10 or 16; -1 for anything else. */
static inline int field_number(struct bytes field, int base)
{
	int value = 0;

	if (!field.len || field.len > 6)
		return -1;
	for (size_t i = 0; i < field.len; i++) {
		int byte = field.ptr[i], lower = byte | 0x20;
		int digit = byte >= '0' && byte <= '9' ? byte - '0'
		            : lower >= 'a'             ? lower - 'a' + 10
		                                       : base;

		if (digit >= base)
			return -1;
		value = value * base + digit;
	}
	return value;
}
