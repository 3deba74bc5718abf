/* json.h: JSON to and from the wire's values. Each json_t that is returned is the caller's. */
#pragma once
#include <jansson.h>

#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Malformed UTF-8 is replaced, here and below. */
json_t *json_from_text(struct bytes text);
json_t *json_from_value(value *v);
json_t *json_from_pack(struct pack *map);
/* {kind, message} */
json_t *json_from_error(const struct error *err);

/* Whether json is an object with that string under key. */
bool json_has(const json_t *json, const char *key, const char *text);
/* NULL unless json is a string without NUL. */
const char *json_c_string(const json_t *json);

/* Skips a byte-order mark, and refuses a repeated key. Fails with NULL and ERR_BAD_JSON. */
json_t *json_parse(struct bytes text, struct error *err);
/* Append JSON, on one line unless indented, and no newline. */
void json_append(struct buf *out, const json_t *json, bool indented);

/* *out borrows from json, and lives as long as the zone. Fails with ERR_TOO_LARGE if json is nested
 * too deeply or has too many values to be sent. */
int json_to_value(json_t *json, msgpack_zone *zone, msgpack_object *out, struct error *err);
