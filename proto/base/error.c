#include "proto/base/error.h"

#include <errno.h>
#include <stdio.h>

void error_vset(struct error *err, const char *kind, const char *format, va_list args)
{
	snprintf(err->kind, sizeof err->kind, "%s", kind);
	vsnprintf(err->message, sizeof err->message, format, args);
}

void error_set(struct error *err, const char *kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vset(err, kind, format, args);
	va_end(args);
}

void error_set_system(struct error *err, const char *format, ...)
{
	int cause = errno;
	char what[sizeof err->message - 100]; /* a long path must not push the cause out */
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof what, format, args);
	va_end(args);
	error_set(err, "system", "%s: %s", what, strerror(cause));
	errno = cause;
}
