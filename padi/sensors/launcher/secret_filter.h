/* secret_filter.h: keep keys and passwords out of a launcher that is to be stored. */
#pragma once
#include "proto/lib/strv.h"

bool secret_filter_matches_name(const char *name);
/* True for a secret name with a value that is not a number, and for a URL with a user in it. */
bool secret_filter_matches(const char *name, const char *value);
/* In the shell text *text, replace each secret value, as in NAME=VALUE or `--setenv NAME VALUE`, by
 * "$NAME". Returns whether the text still means the same, given the variables in env. */
bool secret_filter_remove(char **text, const struct strv *env);
/* Where the secret in the argument at that index starts, or NULL if it has none. That is the value
 * of a flag such as --api-key or of a secret NAME=, or a URL with a user in it. */
const char *secret_filter_find_argument(const struct strv *words, size_t at);
/* A copy of argv with the word SECRET for each secret that is not among the stored words. */
struct strv secret_filter_hide(const struct strv *argv, const struct strv *stored);
