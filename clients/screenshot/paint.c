#include "clients/screenshot/paint.h"

#include <math.h>

#include "clients/screenshot/typeface.h"
#include "proto/lib/utf8.h"

/* A larger screen gets smaller cells. */
enum { CELL_WIDTH = 10, SIDE_MAX = 8000, PIXELS_MAX = 16 * MIB };
enum { DIM_PERCENT = 60 };
enum underline { UNDERLINE_NONE, SINGLE, DOUBLE, CURLY, DOTTED, DASHED };

struct painter {
	cairo_t *cr;
	const struct cell_grid *grid;
	const struct theme *theme;
	struct typeface *typeface;
	struct cell_size size;
};

struct colours {
	uint32_t text, background, underline;
};

static uint32_t blend(uint32_t over, uint32_t under, unsigned percent)
{
	uint32_t mixed = 0;

	for (int shift = 0; shift < 24; shift += 8)
		mixed |= ((over >> shift & 0xff) * percent +
		          (under >> shift & 0xff) * (100 - percent)) /
		                 100
		         << shift;
	return mixed;
}

static bool is_under_cursor(const struct cell_grid *g, unsigned x, unsigned y)
{
	return g->has_cursor && y == g->cursor_y && x >= g->cursor_x &&
	       x < g->cursor_x + MAX(cell_grid_at(g, g->cursor_x, y)->cols, 1);
}

static struct colours colours_at(const struct painter *p, unsigned x, unsigned y)
{
	const struct style *style = &cell_grid_at(p->grid, x, y)->style;
	uint32_t front = theme_colour(p->theme, style->foreground, p->theme->foreground);
	uint32_t back = theme_colour(p->theme, style->background, p->theme->background);
	bool inverse = style->attributes & STYLE_INVERSE;
	struct colours c = { .text = inverse ? back : front, .background = inverse ? front : back };

	if (is_under_cursor(p->grid, x, y))
		c = (struct colours){ .text = p->theme->background,
			              .background = p->theme->foreground };
	else if (style->attributes & STYLE_DIM)
		c.text = blend(c.text, c.background, DIM_PERCENT);
	c.underline = theme_colour(p->theme, style->underline_colour, c.text);
	return c;
}

static void use_colour(cairo_t *cr, uint32_t rgb)
{
	cairo_set_source_rgb(cr, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0,
	                     (rgb & 0xff) / 255.0);
}

/* Patterns repeat with the cell, so they run on unbroken. */
static void draw_underline(cairo_t *cr, struct cell_size size, enum underline kind)
{
	int t = size.stroke, y = MIN(size.baseline + t, size.height - 3 * t),
	    dash = size.width * 3 / 5;

	switch (kind) {
	case UNDERLINE_NONE:
		break;
	case DOUBLE:
		cairo_rectangle(cr, 0, y + 2 * t, size.width, t);
		/* fall through */
	case SINGLE:
		cairo_rectangle(cr, 0, y, size.width, t);
		break;
	case CURLY:
		cairo_rectangle(cr, 0, 0, size.width, size.height);
		cairo_clip(cr);
		for (int x = -1; x <= size.width + 1; x++)
			cairo_line_to(cr, x,
			              y + 1.5 * t * (1 + sin(2 * M_PI * x / size.width)) + 0.5);
		cairo_stroke(cr);
		cairo_reset_clip(cr);
		break;
	case DOTTED:
		for (int x = 0; x < size.width; x += 2 * t)
			cairo_rectangle(cr, x, y, t, t);
		break;
	case DASHED:
		cairo_rectangle(cr, t, y, dash, t);
		break;
	}
	cairo_fill(cr);
}

static void draw_decorations(const struct painter *p, unsigned attributes, struct colours colours)
{
	struct cell_size size = p->size;
	int strike_y = size.baseline - size.height / 4;

	if (attributes & STYLE_STRIKE)
		cairo_rectangle(p->cr, 0, strike_y, size.width, size.stroke);
	if (attributes & STYLE_OVERLINE)
		cairo_rectangle(p->cr, 0, 0, size.width, size.stroke);
	cairo_fill(p->cr);
	use_colour(p->cr, colours.underline);
	draw_underline(p->cr, size, (attributes & STYLE_UNDERLINE) >> STYLE_UNDERLINE_SHIFT);
}

/* ASCII is not clipped, as italics lean into the next cell. */
static void draw_text(const struct painter *p, const struct cell *cell)
{
	struct cell_size size = p->size;
	uint32_t code = 0;
	bool is_one_character =
	        cell->text.len > 1 && utf8_decode(cell->text, &code) == cell->text.len;

	cairo_save(p->cr);
	size.width *= (int)cell->cols;
	if (cell->text.len > 1) {
		cairo_rectangle(p->cr, 0, 0, size.width, size.height);
		cairo_clip(p->cr);
	}
	if (!is_one_character ||
	    !(box_drawing_draw(p->cr, size, code) || blocks_draw(p->cr, size, code) ||
	      symbols_draw(p->cr, size, code)))
		typeface_draw(p->typeface, p->cr, cell);
	cairo_restore(p->cr);
}

static void draw_background(const struct painter *p, unsigned x, unsigned y)
{
	uint32_t background = colours_at(p, x, y).background;

	if (background == p->theme->background)
		return;
	use_colour(p->cr, background);
	cairo_rectangle(p->cr, 0, 0, p->size.width, p->size.height);
	cairo_fill(p->cr);
}

static void draw_content(const struct painter *p, unsigned x, unsigned y)
{
	const struct cell *cell = cell_grid_at(p->grid, x, y);
	struct colours colours = colours_at(p, x, y);

	if (cell->style.attributes & STYLE_INVISIBLE)
		return;
	use_colour(p->cr, colours.text);
	if (cell->text.len)
		draw_text(p, cell);
	if (cell->style.attributes & (STYLE_STRIKE | STYLE_OVERLINE | STYLE_UNDERLINE))
		draw_decorations(p, cell->style.attributes, colours);
}

/* The margin is as wide as a cell. */
static void each_cell(const struct painter *p,
                      void (*draw)(const struct painter *p, unsigned x, unsigned y))
{
	for (unsigned y = 0; y < p->grid->rows; y++)
		for (unsigned x = 0; x < p->grid->cols; x++) {
			cairo_identity_matrix(p->cr);
			cairo_translate(p->cr, (x + 1.0) * p->size.width,
			                (double)y * p->size.height + p->size.width);
			draw(p, x, y);
		}
}

cairo_surface_t *paint_grid(const struct cell_grid *grid, const struct theme *theme,
                            const char *font, struct error *err)
{
	int across = (int)grid->cols + 2, down = 2 * (int)grid->rows + 2, unit = CELL_WIDTH;

	while (MAX(across, down) * unit > SIDE_MAX || across * down * unit * unit > PIXELS_MAX)
		unit--;
	struct typeface *typeface = typeface_new(font, unit, err);
	if (!typeface)
		return NULL;
	cairo_surface_t *surface =
	        cairo_image_surface_create(CAIRO_FORMAT_RGB24, across * unit, down * unit);
	struct painter p = { cairo_create(surface), grid, theme, typeface,
		             typeface_cell(typeface) };

	use_colour(p.cr, theme->background);
	cairo_paint(p.cr);
	cairo_set_line_width(p.cr, p.size.stroke);
	each_cell(&p, draw_background);
	each_cell(&p, draw_content);

	cairo_status_t status = cairo_status(p.cr);
	cairo_destroy(p.cr);
	typeface_free(typeface);
	if (status == CAIRO_STATUS_SUCCESS)
		return surface;
	cairo_surface_destroy(surface);
	error_set(err, ERR_NOT_DRAWN, "cannot draw: %s", cairo_status_to_string(status));
	return NULL;
}
