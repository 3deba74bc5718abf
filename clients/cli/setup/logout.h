/* setup/logout.h: which terminals a logout could end, and moving them out of its way. */
#pragma once
#include "clients/common/command.h"

enum { MANAGER_ANSWER_MS = 60000 };

/* One property of a unit, or of the manager if unit is NULL. The caller frees. NULL on failure. */
char *manager_property(const char *unit, const char *property, struct error *err);

/* NULL if the user's manager outlives their last login. Else the command that makes it so, for the
 * caller to free. */
char *logout_linger_remedy(void);

/* Name, in *names, the running terminals that have a process outside the user's manager. With
 * rescue, first try to move those processes, and the worker, into kaval.service. Returns the number
 * of terminals moved, or -1. */
int logout_find_exposed(struct invocation *in, bool rescue, struct buf *names, struct error *err);
