/* error.h: an error's kind and message, passed up to whoever reports it. */
#pragma once
#include <stdarg.h>

#include "proto/lib/base.h"

enum error_kind {
	ERR_NONE,
#define KIND(constant, name) constant,
#include "proto/lib/error_kinds.h"
#undef KIND
	/* From here on, error_kind_parse numbers the kinds that only another build knows. */
	ERR_FIRST_FOREIGN,
};
enum { ERROR_KIND_SIZE = 40 };

/* Zero-initialised is no error. */
struct error {
	enum error_kind kind; /* for programs */
	char message[1000];
};

const char *error_kind_name(enum error_kind kind);
/* For a name that another program sent. One that this build does not know keeps its name, so it can
 * be passed on; past 32 of those, it becomes ERR_UNKNOWN. Any thread may call this. */
enum error_kind error_kind_parse(const char *name);

void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF(3, 4);
void error_vset(struct error *err, enum error_kind kind, const char *format, va_list args)
        PRINTF(3, 0);
/* Sets ERR_SYSTEM. The message gains ": " and the words for errno, which is left as it was. */
void error_set_system(struct error *err, const char *format, ...) PRINTF(2, 3);

/* `return FAIL(...)` fills *err and returns -1. */
#define FAIL(...) (error_set(__VA_ARGS__), -1)
#define FAIL_SYSTEM(...) (error_set_system(__VA_ARGS__), -1)
