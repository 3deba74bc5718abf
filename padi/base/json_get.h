/* json_get.h: get nested values from other programs' JSON, without trusting its shape. */
#pragma once
#include <jansson.h>

#include "proto/lib/base.h"

/* path is object keys joined by dots. A value that is missing or of another type gives NULL, ""
 * or 0. So does a count that is negative or too large to be exact. */
const json_t *json_get(const json_t *from, const char *path);
const char *json_get_text(const json_t *from, const char *path);
int64_t json_get_count(const json_t *from, const char *path);
/* An ISO 8601 time in UTC, as epoch milliseconds. */
int64_t json_get_time(const json_t *from, const char *path);

static inline bool json_get_is(const json_t *from, const char *path, const char *text)
{
	return streq(json_get_text(from, path), text);
}
