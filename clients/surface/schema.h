/* schema.h: JSON schemas of a tool's input and output. Each is the caller's.
 * They keep to the keywords that every draft, and every model provider, takes. */
#pragma once
#include "proto/verbs/verbs.h"
#include "proto/wire/json.h"

json_t *schema_of_input(enum verb_id tool);
/* notation is a shape, as proto/verbs/verbs.h describes it. */
json_t *schema_of(const char *notation);
