#include "proto/lib/base.h"

#include <stdarg.h>
#include <stdio.h>

static void *or_abort(void *allocated)
{
	if (!allocated) {
		fputs("out of memory\n", stderr);
		abort();
	}
	return allocated;
}

void *xcalloc(size_t count, size_t size)
{
	return or_abort(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t size)
{
	return or_abort(realloc(old, size ? size : 1));
}

/* The array doubles whenever count is zero or a power of two. */
void *xgrow(void *items, size_t count, size_t item_size)
{
	return count & (count - 1) ? items : xrealloc(items, MAX(2 * count, 1) * item_size);
}

char *xstrndup(const char *text, size_t len)
{
	return or_abort(strndup(len ? text : "", len));
}

char *xstrdup(const char *text)
{
	return text ? or_abort(strdup(text)) : NULL;
}

char *xasprintf(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	return or_abort(len < 0 ? NULL : text);
}
