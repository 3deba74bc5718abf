/* dialog_rules.h: read a dialog by those [dialog] rules of a definition that match the screen. */
#pragma once
#include "padi/sensors/agents/dialog.h"

/* Each match of a rule is a choice, and the first rule that has any counts. Of its matches, the
 * dialog is the last run. Returns the row of the first choice, or -1. */
int dialog_rules_read_choices(const struct definition *definition, const struct viewport *v,
                              struct dialog *out);
/* The row where the first rule of that meaning to match begins its match, or -1. */
int dialog_rules_find_row(const struct definition *definition, const struct viewport *v,
                          enum rule_meaning meaning);
