/* dialog_rules.h: read a dialog's choices by the `choice` rules of a definition. */
#pragma once
#include "padi/sensors/agents/dialog.h"

/* Each match of a rule is a choice, and the first rule that has any counts. Of its matches, the
 * dialog is the last run. Returns the row of the first choice, or -1. */
int dialog_rules_read_choices(const struct adapter *adapter, const struct viewport *v,
                              struct dialog *out);
