/* caller.h: what a new terminal takes from the process that asks for it. */
#pragma once
#include "proto/base/error.h"
#include "proto/wire/pack.h"

/* path (NULL for ours) made absolute and checked. The caller frees. NULL on failure. */
char *caller_directory(const char *path, struct error *err);
/* Add callerEnv and umask to the arguments of lifecycle_create. */
void caller_describe(struct pack *args);
