/* fleet_modes.h: the fleet view's (fleet_view.h) questions to the user: a text, a confirmation, or
 * the form for a new terminal. */
#pragma once
#include "clients/cli/views/fleet_view.h"

/* Ask about the selected terminal, or for MODE_CREATE about the host that is listed. */
void fleet_mode_begin(struct fleet_view *v, enum fleet_mode mode);
void fleet_mode_take(struct fleet_view *v, struct key_token token);
