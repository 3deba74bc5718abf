/* base/json.h: reading values out of other programs' JSON, whatever its shape. */
#pragma once
#include <jansson.h>

#include "proto/lib/base.h"

static inline void json_unref(json_t **value)
{
	json_decref(*value);
}

/* Each takes keys joined by dots, and gives NULL, "" or 0 for what is absent or of another type. */
const json_t *json_at(const json_t *from, const char *path);
const char *json_text(const json_t *from, const char *path);
int64_t json_count(const json_t *from, const char *path);
/* An ISO 8601 time in UTC, as epoch milliseconds. */
int64_t json_time(const json_t *from, const char *path);

static inline bool json_says(const json_t *from, const char *path, const char *text)
{
	return streq(json_text(from, path), text);
}
