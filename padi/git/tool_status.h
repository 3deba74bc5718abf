/* tool_status.h: the verb git_getStatus, which lists a checkout's changed files. */
#pragma once
#include "padi/git/repo_layout.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Blocks. */
int tool_status_get(const struct repo_layout *repo, value *args, struct pack *out,
                    struct error *err);
/* Returns 1 if the argument `mode` is "branch", 0 if it is "local", and otherwise fails. */
int tool_status_is_branch_mode(value *args, struct error *err);
