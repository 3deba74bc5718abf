/* git/start_report.h: say where a new worktree has started, and what that leaves out. It blocks. */
#pragma once
#include "padi/git/start_point.h"
#include "proto/wire/pack.h"

/* Add lifecycle_create's `base`. view is open, and of the checkout that the request named.
 * is_upstream says that the new branch is a remote's, checked out. */
void start_report(struct git_view *view, const struct start_point *start, bool is_upstream,
                  struct pack *out);
