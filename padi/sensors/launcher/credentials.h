/* sensors/launcher/credentials.h: keeping keys and passwords out of a launcher that is to be
 * stored. */
#pragma once
#include "proto/lib/strv.h"

bool credentials_is_secret_name(const char *name);
/* By its name, or by a value that is a URL with a password in it. */
bool credentials_is_secret(const char *name, const char *value);
/* Replace each secret in the shell text *text, as in NAME=VALUE or `--setenv NAME VALUE`, by
 * "$NAME". Returns false unless env has each under that name, so that the text still means the
 * same. */
bool credentials_remove(char **text, const struct strv *env);
