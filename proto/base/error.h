/* error.h: a failure in words, on its way to whoever can show it. */
#pragma once
#include <stdarg.h>

#include "proto/base/base.h"

struct error {
	char kind[40]; /* for programs; part of the wire */
	char message[1000];
};

void error_set(struct error *err, const char *kind, const char *format, ...) PRINTF(3, 4);
void error_vset(struct error *err, const char *kind, const char *format, va_list args) PRINTF(3, 0);
/* Kind "system"; the message gains ": " and the words for errno, which is left as it was. */
void error_set_system(struct error *err, const char *format, ...) PRINTF(2, 3);

/* `return FAIL(...)` fills *err and returns -1. */
#define FAIL(...) (error_set(__VA_ARGS__), -1)
#define FAIL_SYSTEM(...) (error_set_system(__VA_ARGS__), -1)
