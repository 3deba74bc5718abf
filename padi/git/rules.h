/* rules.h: watch the files outside a checkout that decide its status, except HEAD.
 * Every call blocks. */
#pragma once
#include "padi/git/library.h"
#include "padi/git/view.h"
#include "padi/git/watches.h"

/* Those in the usual places. */
void rules_watch(const struct layout *l, struct watches *watches);
/* Those that a setting names. The settings come from plain, or if that is NULL from the view. */
void rules_watch_named(const struct layout *l, struct git_view *view, git_repository *plain,
                       struct watches *watches);
