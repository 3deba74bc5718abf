/* paint.h: draw a grid of cells as pixels. */
#pragma once
#include <cairo.h>

#include "clients/common/cell_grid.h"
#include "clients/common/theme.h"

/* font is a family to try first, or NULL. The caller destroys the surface. */
cairo_surface_t *paint_grid(const struct cell_grid *grid, const struct theme *theme,
                            const char *font, struct error *err);
