/* caller.h: a directory of this machine. endpoint_caller finds one for any endpoint. */
#pragma once
#include "clients/link/caller.h"

/* path (NULL for ours) made absolute and checked. The caller frees. NULL on failure. */
static inline char *caller_directory(const char *path, struct error *err)
{
	AUTO(caller_free) struct caller here = { 0 };

	return caller_here(path, &here, err) < 0 ? NULL : xstrdup(here.directory);
}
