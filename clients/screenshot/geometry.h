/* geometry.h: the characters that are drawn from geometry, not from a font, so that they fill their
 * cells and join their neighbours. Each function draws in the current colour, with the cell's
 * corner at the origin, and returns false for a character that is not of its kind. */
#pragma once
#include <cairo.h>

#include "proto/lib/base.h"

/* In pixels. */
struct cell_size {
	int width, height;
	int baseline; /* from the top */
	int stroke;   /* of a light line */
};

bool box_drawing_draw(cairo_t *cr, struct cell_size size, uint32_t code);
bool blocks_draw(cairo_t *cr, struct cell_size size, uint32_t code);
bool symbols_draw(cairo_t *cr, struct cell_size size, uint32_t code);
