/* worktree_add_report.h: say where a new worktree started and what that leaves out. It blocks. */
#pragma once
#include "padi/git/worktree_add_base.h"
#include "proto/wire/pack.h"

/* Add `base` to the create's reply. The view is open, and is of the checkout that the request
 * named. is_upstream says that the new branch tracks the remote branch at which it starts. */
void worktree_add_report(struct safe_view *view, const struct start_point *start, bool is_upstream,
                         struct pack *out);
