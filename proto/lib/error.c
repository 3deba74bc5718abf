#include "proto/lib/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

enum { FOREIGN_MAX = 32 };

static char names[ERR_FIRST_FOREIGN + FOREIGN_MAX][ERROR_KIND_SIZE] = {
#define KIND(constant, name) [constant] = { name },
#include "proto/lib/error_kinds.h"
#undef KIND
};

const char *error_kind_name(enum error_kind kind)
{
	return names[kind];
}

enum error_kind error_kind_parse(const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	size_t kind = ERR_NONE + 1;

	pthread_mutex_lock(&lock);
	while (kind < COUNT(names) && *names[kind] &&
	       strncmp(names[kind], name, ERROR_KIND_SIZE - 1) != 0)
		kind++;
	if (kind < COUNT(names) && !*names[kind])
		snprintf(names[kind], ERROR_KIND_SIZE, "%s", name);
	pthread_mutex_unlock(&lock);
	return *name && kind < COUNT(names) ? (enum error_kind)kind : ERR_UNKNOWN;
}

void error_vset(struct error *err, enum error_kind kind, const char *format, va_list args)
{
	err->kind = kind;
	vsnprintf(err->message, sizeof err->message, format, args);
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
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
	error_set(err, ERR_SYSTEM, "%s: %s", what, strerror(cause));
	errno = cause;
}
