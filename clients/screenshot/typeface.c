#include "clients/screenshot/typeface.h"

#include <math.h>
#include <pango/pangocairo.h>

enum { PROBE_PIXELS = 100 };

/* A cluster that has been shaped, and where it goes. */
struct glyph {
	PangoLayout *layout;
	double x, y, scale; /* x and y are of its baseline's start */
};

struct typeface {
	PangoFontMap *fonts;
	PangoContext *context;
	PangoFontDescription *font;
	GHashTable *glyphs; /* by width, weight, slant and text */
	struct cell_size cell;
};

static void glyph_free(void *context)
{
	struct glyph *g = context;

	g_object_unref(g->layout);
	free(g);
}

void typeface_free(struct typeface *t)
{
	g_hash_table_destroy(t->glyphs);
	pango_font_description_free(t->font);
	g_object_unref(t->context);
	g_object_unref(t->fonts);
	free(t);
}

struct cell_size typeface_cell(const struct typeface *t)
{
	return t->cell;
}

static PangoLayout *shape(const struct typeface *t, struct bytes text, unsigned attributes)
{
	PangoLayout *layout = pango_layout_new(t->context);

	pango_font_description_set_weight(t->font, attributes & STYLE_BOLD ? PANGO_WEIGHT_BOLD
	                                                                   : PANGO_WEIGHT_NORMAL);
	pango_font_description_set_style(t->font, attributes & STYLE_ITALIC ? PANGO_STYLE_ITALIC
	                                                                    : PANGO_STYLE_NORMAL);
	pango_layout_set_font_description(layout, t->font);
	pango_layout_set_single_paragraph_mode(layout, TRUE);
	pango_layout_set_text(layout, (const char *)text.ptr, (int)text.len);
	return layout;
}

/* Ignore this desktop's subpixel settings, as the picture is viewed on other screens. */
static void choose_grey_smoothing(PangoContext *context)
{
	cairo_font_options_t *options = cairo_font_options_create();

	cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
	cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
	pango_cairo_context_set_font_options(context, options);
	cairo_font_options_destroy(options);
}

/* A cell is twice as high as wide, and the font as large as fits that. */
static bool measure(struct typeface *t, int width)
{
	int advance, height;

	pango_font_description_set_absolute_size(t->font, PROBE_PIXELS * PANGO_SCALE);
	PangoLayout *probe = shape(t, bytes_of("M"), 0);
	bool found = !pango_layout_get_unknown_glyphs_count(probe);
	int ascent = pango_layout_get_baseline(probe);
	pango_layout_get_size(probe, &advance, &height);
	g_object_unref(probe);
	if (!found || advance <= 0 || height <= 0)
		return false;

	double scale = fmin((double)width / advance, 2.1 * width / height) * PANGO_SCALE;
	double pixels = fmax(floor(PROBE_PIXELS * scale), 1),
	       unit = pixels / PROBE_PIXELS / PANGO_SCALE;
	pango_font_description_set_absolute_size(t->font, pixels * PANGO_SCALE);
	t->cell = (struct cell_size){
		.width = width,
		.height = 2 * width,
		.baseline = (int)floor(width + (ascent - height / 2.0) * unit),
		.stroke = 1,
	};
	return true;
}

struct typeface *typeface_new(const char *family, int cell_width, struct error *err)
{
	AUTO(freep)
	char *families = xasprintf("%s%sDejaVu Sans Mono,monospace", family ? family : "",
	                           family ? "," : "");
	struct typeface *t = xcalloc(1, sizeof *t);

	t->fonts = pango_cairo_font_map_new();
	t->context = pango_font_map_create_context(t->fonts);
	t->font = pango_font_description_new();
	t->glyphs = g_hash_table_new_full(g_str_hash, g_str_equal, free, glyph_free);
	choose_grey_smoothing(t->context);
	pango_font_description_set_family(t->font, families);
	if (measure(t, cell_width))
		return t;
	typeface_free(t);
	error_set(err, ERR_NO_FONT, "no font is installed; on Debian, install fonts-dejavu-core");
	return NULL;
}

static double clamp(double number, double low, double high)
{
	return fmax(low, fmin(number, high));
}

/* Fallback fonts have other sizes: shrink a glyph that is too large, and centre a smaller one. */
static void scale_to_cell(struct glyph *g, struct cell_size cell, unsigned cols)
{
	PangoRectangle ink, logical;
	double width = (double)cell.width * cols;

	pango_layout_line_get_pixel_extents(pango_layout_get_line_readonly(g->layout, 0), &ink,
	                                    &logical);
	g->scale =
	        fmin(1, fmin(width / MAX(ink.width, 1), (double)cell.height / MAX(ink.height, 1)));
	g->x = clamp(round((width - logical.width * g->scale) / 2), -ink.x * g->scale,
	             width - (ink.x + ink.width) * g->scale);
	g->y = clamp(round(cell.baseline + (ink.y + ink.height / 2.0) * (1 - g->scale)),
	             -ink.y * g->scale, cell.height - (ink.y + ink.height) * g->scale);
}

static const struct glyph *glyph_of(struct typeface *t, const struct cell *cell)
{
	unsigned face = cell->style.attributes & (STYLE_BOLD | STYLE_ITALIC);
	char *key = xasprintf("%u%u%.*s", cell->cols, face, (int)cell->text.len, cell->text.ptr);
	struct glyph *g = g_hash_table_lookup(t->glyphs, key);

	if (g) {
		free(key);
		return g;
	}
	g = xcalloc(1, sizeof *g);
	*g = (struct glyph){ shape(t, cell->text, face), .y = t->cell.baseline, .scale = 1 };
	if (cell->text.len > 1)
		scale_to_cell(g, t->cell, cell->cols);
	g_hash_table_insert(t->glyphs, key, g);
	return g;
}

void typeface_draw(struct typeface *t, cairo_t *cr, const struct cell *cell)
{
	const struct glyph *g = glyph_of(t, cell);

	cairo_translate(cr, g->x, g->y);
	cairo_scale(cr, g->scale, g->scale);
	cairo_move_to(cr, 0, 0);
	pango_cairo_show_layout_line(cr, pango_layout_get_line_readonly(g->layout, 0));
	cairo_new_path(cr);
}
