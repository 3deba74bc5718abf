/* Draw block elements, sextants and braille. */
#include "clients/screenshot/geometry.h"

enum {
	UPPER_HALF = 0x2580,
	FULL = 0x2588, /* the lower eighths come before it, and the left ones after */
	RIGHT_HALF = 0x2590,
	DARK_SHADE = 0x2593,
	UPPER_EIGHTH = 0x2594,
	RIGHT_EIGHTH = 0x2595,
	QUADRANTS = 0x2596,
	BRAILLE = 0x2800,
	SEXTANTS = 0x1fb00,
	SEXTANT_COUNT = 60,
};

/* Edges fall on whole pixels, the same for every character that shares one. */
static int edge(int extent, int parts, int part)
{
	return (extent * part + parts / 2) / parts;
}

static void add_part(cairo_t *cr, struct cell_size size, int parts, int left, int top, int right,
                     int bottom)
{
	int x = edge(size.width, parts, left), y = edge(size.height, parts, top);

	cairo_rectangle(cr, x, y, edge(size.width, parts, right) - x,
	                edge(size.height, parts, bottom) - y);
}

/* Two columns of tiles, a bit each, in reading order. */
static void add_tiles(cairo_t *cr, struct cell_size size, int rows, unsigned tiles)
{
	for (int i = 0; i < 2 * rows; i++)
		if (tiles >> i & 1)
			add_part(cr, size, 2 * rows, i % 2 * rows, i / 2 * 2, (i % 2 + 1) * rows,
			         i / 2 * 2 + 2);
}

/* Unicode has no sextants for the two patterns that are half blocks. */
static unsigned sextant_tiles(unsigned index)
{
	return index + 1 + index / 20;
}

static void add_dots(cairo_t *cr, struct cell_size size, unsigned dots)
{
	static const int column[] = { 0, 0, 0, 1, 1, 1, 0, 1 }, row[] = { 0, 1, 2, 0, 1, 2, 3, 3 };
	int side = MAX((size.width + 2) / 4, 1);

	for (size_t i = 0; i < COUNT(row); i++) {
		int x = size.width * (2 * column[i] + 1) / 4 - side / 2;
		int y = size.height * (2 * row[i] + 1) / 8 - side / 2;

		if (dots >> i & 1)
			cairo_rectangle(cr, x, y, side, side);
	}
}

bool blocks_draw(cairo_t *cr, struct cell_size size, uint32_t code)
{
	static const uint8_t quadrant_tiles[] = { 4, 8, 1, 13, 9, 7, 11, 2, 6, 14 };

	if (code >= SEXTANTS && code < SEXTANTS + SEXTANT_COUNT)
		add_tiles(cr, size, 3, sextant_tiles(code - SEXTANTS));
	else if (code >> 8 == BRAILLE >> 8)
		add_dots(cr, size, code - BRAILLE);
	else if (code < UPPER_HALF || code >= QUADRANTS + COUNT(quadrant_tiles))
		return false;
	else if (code == UPPER_HALF)
		add_part(cr, size, 8, 0, 0, 8, 4);
	else if (code <= FULL)
		add_part(cr, size, 8, 0, (int)(FULL - code), 8, 8);
	else if (code < RIGHT_HALF)
		add_part(cr, size, 8, 0, 0, (int)(RIGHT_HALF - code), 8);
	else if (code == RIGHT_HALF)
		add_part(cr, size, 8, 4, 0, 8, 8);
	else if (code <= DARK_SHADE)
		cairo_paint_with_alpha(cr, (code - RIGHT_HALF) / 4.0);
	else if (code == UPPER_EIGHTH)
		add_part(cr, size, 8, 0, 0, 8, 1);
	else if (code == RIGHT_EIGHTH)
		add_part(cr, size, 8, 7, 0, 8, 8);
	else
		add_tiles(cr, size, 2, quadrant_tiles[code - QUADRANTS]);
	cairo_fill(cr);
	return true;
}
