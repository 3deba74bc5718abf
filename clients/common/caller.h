/* caller.h: what a new terminal takes from whoever asks for it. endpoint_caller says who that is.
 */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Zero-initialised is empty. */
struct caller {
	char *directory; /* absolute, checked, and without symbolic links */
	char *logical;   /* the same place, through the links by which the caller named it */
	struct strv env;
	mode_t umask;
};

void caller_free(struct caller *c);

/* This process, in path, or with NULL where it is. */
int caller_here(const char *path, struct caller *out, struct error *err);

/* Add callerEnv and umask to the arguments of lifecycle_create. */
void caller_pack(const struct caller *c, struct pack *args);
/* From a map of those two, cwd and pwd. False if it has no cwd. */
bool caller_read(value *map, struct caller *out);
