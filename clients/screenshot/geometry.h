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

/* Box drawing. */
bool box_drawing_draw(cairo_t *cr, struct cell_size size, uint32_t code);
/* Block elements, sextants and braille. */
bool blocks_draw(cairo_t *cr, struct cell_size size, uint32_t code);
/* Powerline's glyphs, and marks that coding agents use and common fonts lack. */
bool symbols_draw(cairo_t *cr, struct cell_size size, uint32_t code);
