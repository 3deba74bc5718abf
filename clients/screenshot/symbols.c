/* Draw Powerline's glyphs, and the marks that coding agents use and common fonts lack. */
#include "clients/screenshot/geometry.h"

/* Paths are in SVG's letters (M, L, C), in a cell that is 100 wide and 200 high. */
static const struct symbol {
	uint32_t code;
	uint32_t mirrored; /* the character that is this one from right to left, if any */
	const char *fill, *stroke;
} SYMBOLS[] = {
	{ 0xe0b0, 0xe0b2, .fill = "M0,0 L100,100 L0,200" },
	{ 0xe0b1, 0xe0b3, .stroke = "M0,0 L95,100 L0,200" },
	{ 0xe0b4, 0xe0b6, .fill = "M0,0 C55,0 100,45 100,100 C100,155 55,200 0,200" },
	{ 0xe0b5, 0xe0b7, .stroke = "M0,5 C52,5 95,48 95,100 C95,152 52,195 0,195" },
	{ 0xe0b8, 0xe0ba, .fill = "M0,0 L100,200 L0,200" },
	{ 0xe0b9, 0xe0bb, .stroke = "M0,0 L100,200" },
	{ 0xe0bc, 0xe0be, .fill = "M0,0 L100,0 L0,200" },
	{ 0xe0bd, 0xe0bf, .stroke = "M100,0 L0,200" },
	/* A branch, a line number and a padlock. */
	{ 0xe0a0, .fill = "M55,70 L75,35 L95,70",
	  .stroke = "M25,20 L25,180 M25,150 C25,105 75,125 75,70" },
	{ 0xe0a1, .stroke = "M15,20 L15,85 L60,85 M45,180 L45,110 L85,180 L85,110" },
	{ 0xe0a2, .fill = "M10,90 L90,90 L90,160 L10,160",
	  .stroke = "M25,90 L25,70 C25,30 75,30 75,70 L75,90" },
	/* ⎿ ⏴ ⏵ ⏸ ⏹ ⏺ ⧉ ⬝ */
	{ 0x23bf, .stroke = "M45,10 L45,145 L100,145" },
	{ 0x23f5, 0x23f4, .fill = "M20,60 L85,100 L20,140" },
	{ 0x23f8, .fill = "M20,60 L40,60 L40,140 L20,140 M60,60 L80,60 L80,140 L60,140" },
	{ 0x23f9, .fill = "M10,60 L90,60 L90,140 L10,140" },
	{ 0x23fa, .fill = "M50,58 C73,58 92,77 92,100 C92,123 73,142 50,142 "
	                  "C27,142 8,123 8,100 C8,77 27,58 50,58" },
	{ 0x29c9,
	  .stroke = "M5,85 L65,85 L65,145 L5,145 L5,85 M35,55 L95,55 L95,115 L35,115 L35,55" },
	{ 0x2b1d, .fill = "M40,90 L60,90 L60,110 L40,110" },
};

static const char *read_points(const char *text, double *numbers, size_t points)
{
	for (size_t i = 0; i < 2 * points; i++) {
		char *end;

		numbers[i] = strtod(text, &end);
		text = end + (*end != '\0');
	}
	return text;
}

static void add_path(cairo_t *cr, struct cell_size size, const char *path, bool mirrored)
{
	cairo_save(cr);
	cairo_translate(cr, mirrored ? size.width : 0, 0);
	cairo_scale(cr, (mirrored ? -size.width : size.width) / 100.0, size.height / 200.0);
	while (path && *path) {
		char letter = *path;
		double n[6];

		path = read_points(path + 1, n, letter == 'C' ? 3 : 1);
		if (letter == 'M')
			cairo_move_to(cr, n[0], n[1]);
		else if (letter == 'C')
			cairo_curve_to(cr, n[0], n[1], n[2], n[3], n[4], n[5]);
		else
			cairo_line_to(cr, n[0], n[1]);
	}
	cairo_restore(cr);
}

bool symbols_draw(cairo_t *cr, struct cell_size size, uint32_t code)
{
	for (const struct symbol *s = SYMBOLS; s < SYMBOLS + COUNT(SYMBOLS); s++) {
		if (code != s->code && code != s->mirrored)
			continue;
		add_path(cr, size, s->fill, code != s->code);
		cairo_fill(cr);
		add_path(cr, size, s->stroke, code != s->code);
		cairo_stroke(cr);
		return true;
	}
	return false;
}
