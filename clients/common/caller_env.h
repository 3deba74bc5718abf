/* caller_env.h: what a new terminal inherits from the process that asks for it. */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* endpoint_caller fills it in. Zero-initialised is empty. */
struct caller {
	char *directory; /* absolute, checked, and without symbolic links */
	char *logical;   /* the same directory, with the links by which the caller named it */
	struct strv env;
	mode_t umask;
};

void caller_free(struct caller *c);

/* Describe this process as if it were in path. NULL is the working directory. */
int caller_here(const char *path, struct caller *out, struct error *err);

/* Add callerEnv and umask to the arguments of lifecycle_create. */
void caller_pack(const struct caller *c, struct pack *args);
/* Read a map of callerEnv, umask, cwd and pwd. Returns false if it has no cwd. */
bool caller_read(value *map, struct caller *out);
