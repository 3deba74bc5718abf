/* base.h: the few macros and value types that every other file assumes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define AUTO(f) __attribute__((cleanup(f)))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define UNUSED __attribute__((unused))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* A borrowed span. */
struct bytes {
	const uint8_t *ptr;
	size_t len;
};

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

static inline struct bytes bytes_skip(struct bytes b, size_t n)
{
	return (struct bytes){ b.ptr + n, b.len - n };
}

/* Take the first line off *text, with its newline if it has one. */
static inline struct bytes bytes_take_line(struct bytes *text)
{
	const uint8_t *end = memchr(text->ptr, '\n', text->len);
	struct bytes line = { text->ptr, end ? (size_t)(end + 1 - text->ptr) : text->len };

	*text = bytes_skip(*text, line.len);
	return line;
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.len == b.len && (!a.len || !memcmp(a.ptr, b.ptr, a.len));
}

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Either may be NULL. */
static inline bool streq_ptr(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static inline bool bytes_start_with(struct bytes text, const char *prefix)
{
	return text.len >= strlen(prefix) && !memcmp(text.ptr, prefix, strlen(prefix));
}

/* For AUTO(freep) on any malloc'd pointer. */
static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

/* These abort when memory runs out. Every size that a peer controls is bounded before it gets here,
 * and a daemon that aborts is restarted. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
/* Make room for one more item in an array that has only ever been grown by this. */
void *xgrow(void *items, size_t count, size_t item_size);
char *xstrndup(const char *text, size_t len) __attribute__((returns_nonnull, malloc));
char *xasprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull, malloc));
/* NULL gives NULL. */
char *xstrdup(const char *text);
