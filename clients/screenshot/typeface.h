/* typeface.h: text from the system's fonts, each cluster fitted to its cells. */
#pragma once
#include "clients/common/cell_grid.h"
#include "clients/screenshot/geometry.h"

struct typeface;

/* Sized so that a cell is that many pixels wide. family, which may be NULL, is tried first. */
struct typeface *typeface_new(const char *family, int cell_width, struct error *err);
void typeface_free(struct typeface *t);
struct cell_size typeface_cell(const struct typeface *t);

/* In the current colour, with the cell's corner at the origin. */
void typeface_draw(struct typeface *t, cairo_t *cr, const struct cell *cell);
