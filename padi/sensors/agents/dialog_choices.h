/* dialog_choices.h: tell from their labels what the choices of a dialog mean. */
#pragma once
#include "padi/sensors/agents/dialog.h"

/* Set the meaning of each choice that a rule of the definition matches. */
void dialog_choices_apply_rules(const struct definition *definition, struct dialog *d);

/* Each returns the index of a choice, or -1 if there is none of its kind. */

/* The choice that agrees this once, and grants nothing for later. */
int dialog_find_yes(const struct dialog *d);
int dialog_find_no(const struct dialog *d);
/* The choice that takes an answer in the user's own words. */
int dialog_find_text(const struct dialog *d);
int dialog_find_number(const struct dialog *d, int64_t number);
