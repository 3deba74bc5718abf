/* rules.h: watch the files outside a checkout that decide its status, except HEAD.
 * Every call blocks. */
#pragma once
#include "padi/git/view.h"
#include "padi/git/watches.h"

/* Those in the usual places. */
void rules_watch(const struct layout *l, struct watches *watches);
/* Those that a setting names. */
void rules_watch_named(const struct layout *l, struct git_view *view, struct watches *watches);
