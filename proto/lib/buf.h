/* buf.h: a growable byte buffer. Zero-initialised is empty; release with buf_free. */
#pragma once
#include "proto/lib/base.h"

struct buf {
	uint8_t *ptr;
	size_t len, cap;
};

/* Leaves *b empty and reusable, so it also serves AUTO(buf_free). */
void buf_free(struct buf *b);
/* Room for n more bytes, at the returned end of the buffer. The caller advances len. */
uint8_t *buf_reserve(struct buf *b, size_t n) __attribute__((returns_nonnull));
void buf_add(struct buf *b, const void *data, size_t n);
void buf_printf(struct buf *b, const char *format, ...) PRINTF(2, 3);
/* Remove the first n bytes. */
void buf_drop(struct buf *b, size_t n);
/* The content with a NUL after it, valid until the next change. */
char *buf_str(struct buf *b) __attribute__((returns_nonnull));

static inline void buf_byte(struct buf *b, uint8_t byte)
{
	*(b->len < b->cap ? b->ptr + b->len : buf_reserve(b, 1)) = byte;
	b->len++;
}

static inline void buf_puts(struct buf *b, const char *text)
{
	buf_add(b, text, strlen(text));
}

static inline struct bytes buf_bytes(const struct buf *b)
{
	return (struct bytes){ b->ptr ? b->ptr : (const uint8_t *)"", b->len };
}
