/* verbs/name.h: the rules for a terminal's name. */
#pragma once
#include "padi/terminal/terminal.h"

/* Whether claimant, which may be NULL, can have the name. A terminal that has exited does not stand
 * in the way, nor a parked one with over_parked: name_take relieves it of the name. */
int name_check(const char *name, const struct terminal *claimant, bool over_parked,
               struct error *err);
/* In memory. The caller saves t. */
void name_take(struct terminal *t, const char *name);
