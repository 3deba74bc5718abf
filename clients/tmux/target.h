/* target.h: what the value of -t names: $0, @0, %0 or SESSION:WINDOW.PANE, of which any part may be
 * left out. A name may be given by its start, by a glob pattern, or exactly as =NAME. */
#pragma once
#include "clients/tmux/tree.h"

/* The node of that level. What the target leaves open is the active one, and the active session is
 * the newest. target may be NULL. Fails with NULL. */
struct node *target_find(struct node *root, const char *target, enum level level,
                         struct error *err);
/* A number that is not negative, or -1 if the text is anything else. */
int64_t target_number(const char *text);
