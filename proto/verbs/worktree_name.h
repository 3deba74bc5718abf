/* worktree_name.h: what a worktree and its branch may be called. */
#pragma once
#include "proto/base/error.h"

int worktree_name_check(const char *name, struct error *err);
