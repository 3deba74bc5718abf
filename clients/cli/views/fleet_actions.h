/* fleet_actions.h: what the fleet view (fleet_view.h) asks of padi. Each outcome becomes the view's
 * message, and text that could not be sent is handed back. */
#pragma once
#include "clients/cli/views/fleet_view.h"

/* For a verb that takes just the terminal: interrupt, sleep, wake or kill. */
void fleet_act(struct fleet_view *v, enum verb_id verb, const struct place *place);
/* Give either a choice or a text. */
void fleet_answer(struct fleet_view *v, const struct place *place, const char *dialog,
                  const char *choice, const char *text);
void fleet_prompt(struct fleet_view *v, const struct place *place, const char *text);
void fleet_rename(struct fleet_view *v, const struct place *place, const char *name);
void fleet_restore(struct fleet_view *v);
/* From the form. */
void fleet_create(struct fleet_view *v);

/* The arguments of lifecycle_create that any terminal of a window's has. */
void fleet_pack_create(const struct place *place, unsigned cols, unsigned rows, struct pack *args);
