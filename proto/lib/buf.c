#include "proto/lib/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_free(struct buf *b)
{
	free(b->ptr);
	*b = (struct buf){ 0 };
}

uint8_t *buf_reserve(struct buf *b, size_t n)
{
	if (!b->ptr || b->cap - b->len < n) {
		b->cap = MAX(b->len + n, b->cap * 2 + 64);
		b->ptr = xrealloc(b->ptr, b->cap);
	}
	return b->ptr + b->len;
}

void buf_add(struct buf *b, const void *data, size_t n)
{
	if (!n)
		return;
	memcpy(buf_reserve(b, n), data, n);
	b->len += n;
}

void buf_printf(struct buf *b, const char *format, ...)
{
	for (size_t room = 64;;) {
		va_list args;

		va_start(args, format);
		int n = vsnprintf((char *)buf_reserve(b, room), room, format, args);
		va_end(args);
		if (n < 0)
			abort();
		if ((size_t)n < room) {
			b->len += (size_t)n;
			return;
		}
		room = (size_t)n + 1;
	}
}

void buf_drop(struct buf *b, size_t n)
{
	b->len -= n;
	if (n && b->len)
		memmove(b->ptr, b->ptr + n, b->len);
}

char *buf_str(struct buf *b)
{
	*buf_reserve(b, 1) = 0;
	return (char *)b->ptr;
}
