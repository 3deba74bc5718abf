/* value.h: read received MessagePack. Every function takes NULL or a value of the wrong type as
 * "absent", so lookups chain without checks. With key NULL, the value itself is read. */
#pragma once
#include <msgpack.h>

#include "proto/lib/exit_info.h"
#include "proto/lib/strv.h"

typedef const msgpack_object value;

/* The value at the front of in, which need not be trusted; NULL if there is no whole one. It
 * borrows from in and from *room, which starts zeroed and ends with msgpack_unpacked_destroy. */
value *value_unpack(struct bytes in, msgpack_unpacked *room);

/* NULL if missing or nil. Of a repeated key, the last counts. */
value *value_get(value *map, const char *key);
size_t value_count(value *list);
value *value_at(value *list, size_t index);

bool value_is_int(value *v);
bool value_is_bytes(value *v);

bool value_bool(value *map, const char *key);
int64_t value_int(value *map, const char *key, int64_t absent);
/* A str or a bin, borrowed; empty if absent. */
struct bytes value_bytes(value *map, const char *key);
bool value_is(value *map, const char *key, const char *text);
/* The caller frees. NULL if absent. */
char *value_strdup(value *map, const char *key);
/* Append a list of strings. */
void value_strv(value *map, const char *key, struct strv *out);
struct exit_info value_exit(value *map, const char *key);
