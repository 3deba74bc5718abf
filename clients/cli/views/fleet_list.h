/* fleet_list.h: the rows of the fleet view (fleet_view.h), and which of them is selected. */
#pragma once
#include "clients/cli/views/fleet_view.h"

/* Make the rows anew. The selection stays with its terminal. */
void fleet_list_update(struct fleet_view *v);
/* The same after the filter has changed, and select its best match. */
void fleet_list_filter(struct fleet_view *v);
/* NULL if there is no row. */
const struct place *fleet_list_selected(const struct fleet_view *v);
/* Past an end, it selects the row at that end. */
void fleet_list_select(struct fleet_view *v, int64_t index);
/* Returns false if it has no row. */
bool fleet_list_select_place(struct fleet_view *v, const struct place *place);
void fleet_list_show_host(struct fleet_view *v, struct host *host);
