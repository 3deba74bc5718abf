/* paint.h: a sheet of cells as pixels. */
#pragma once
#include <cairo.h>

#include "clients/link/theme.h"
#include "clients/screenshot/sheet.h"

/* font is a family to try first, or NULL. The caller destroys the surface. */
cairo_surface_t *paint_sheet(const struct sheet *sheet, const struct theme *theme, const char *font,
                             struct error *err);
