/* credentials.h: keep keys and passwords out of a launcher that is to be stored. */
#pragma once
#include "proto/lib/strv.h"

bool credentials_is_secret_name(const char *name);
/* True for a secret name with a value that is not a number, and for a URL with a user in it. */
bool credentials_is_secret(const char *name, const char *value);
/* In the shell text *text, replace each secret value, as in NAME=VALUE or `--setenv NAME VALUE`, by
 * "$NAME". Returns whether the text still means the same, given the variables in env. */
bool credentials_remove(char **text, const struct strv *env);
