/* input.h: a tool's input, from the words of `kolu surface`. */
#pragma once
#include "proto/verbs/verbs.h"
#include "proto/wire/json.h"

/* Whether the field may be given as a bare word. Such fields take the words in their order. */
bool input_is_positional(const struct arg *arg);
/* Whether the word after this flag of the tool is its value. */
bool input_flag_takes_value(enum verb_id tool, const char *flag);

/* words ends in NULL, and follows the tool's name. kolu is endpoint_kolu, for messages. Returns the
 * caller's JSON, still unchecked, or NULL; ERR_UNKNOWN_FLAG is for a flag that the tool does not
 * have. */
json_t *input_from_words(enum verb_id tool, char *const *words, const char *kolu,
                         struct error *err);
