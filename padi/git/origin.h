/* git/origin.h: find the commit that a new worktree starts from, asking origin first. It blocks. */
#pragma once
#include "padi/git/repository.h"

/* base may be NULL, for origin's default branch. A fetch that has ended since asked_ms
 * (clock_now_ms) is not repeated. Returns the commit's id, or NULL and *err. *warning is set if
 * origin could not be asked. The caller frees both. */
char *origin_start_point(const struct child_request *how, const struct layout *layout,
                         const char *base, int64_t asked_ms, char **warning, struct error *err);
