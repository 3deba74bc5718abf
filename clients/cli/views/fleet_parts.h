/* fleet_parts.h: the parts of the fleet view's screen (fleet_view.h), which fleet_draw.c places. */
#pragma once
#include "clients/cli/views/fleet_view.h"

struct area {
	unsigned top, rows, cols;
};

/* How many lines the whole list takes at that width. */
unsigned list_measure(const struct fleet_view *v, unsigned cols);
/* Scrolls to the selection, and sets v->ages_due_ms. */
void list_draw(struct fleet_view *v, struct frame *f, struct area area);

/* The hosts and the counts, in the first row. */
void header_draw(struct fleet_view *v, struct frame *f);
/* The keys, a question or a message. Returns how many of the last rows it has taken. */
unsigned footer_draw(struct fleet_view *v, struct frame *f);

/* Each of these takes the place of the list and the preview. */
void form_draw(const struct fleet_view *v, struct frame *f, struct area area);
void help_draw(struct fleet_view *v, struct frame *f, struct area area);

static inline void click_area_add(struct fleet_view *v, struct click_area area)
{
	v->areas = xgrow(v->areas, v->area_count, sizeof *v->areas);
	v->areas[v->area_count++] = area;
}
