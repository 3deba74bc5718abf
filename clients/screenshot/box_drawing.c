/* Draw the box-drawing characters. */
#include <math.h>

#include "clients/screenshot/geometry.h"

enum { FIRST = 0x2500, ARCS = 0x256d, DIAGONALS = 0x2571, HALVES = 0x2574 };
enum weight { NONE, LIGHT, HEAVY, DOUBLE };
/* An arm's opposite is arm ^ 1. */
enum arm { LEFT, RIGHT, UP, DOWN, ARMS };

/* The weight of each arm. */
/* clang-format off */
static const char WEIGHTS[][ARMS + 1] = {
	"1100", "2200", "0011", "0022", "1100", "2200", "0011", "0022", /* ─ ━ │ ┃ ┄ ┅ ┆ ┇ */
	"1100", "2200", "0011", "0022", "0101", "0201", "0102", "0202", /* ┈ ┉ ┊ ┋ ┌ ┍ ┎ ┏ */
	"1001", "2001", "1002", "2002", "0110", "0210", "0120", "0220", /* ┐ ┑ ┒ ┓ └ ┕ ┖ ┗ */
	"1010", "2010", "1020", "2020", "0111", "0211", "0121", "0112", /* ┘ ┙ ┚ ┛ ├ ┝ ┞ ┟ */
	"0122", "0221", "0212", "0222", "1011", "2011", "1021", "1012", /* ┠ ┡ ┢ ┣ ┤ ┥ ┦ ┧ */
	"1022", "2021", "2012", "2022", "1101", "2101", "1201", "2201", /* ┨ ┩ ┪ ┫ ┬ ┭ ┮ ┯ */
	"1102", "2102", "1202", "2202", "1110", "2110", "1210", "2210", /* ┰ ┱ ┲ ┳ ┴ ┵ ┶ ┷ */
	"1120", "2120", "1220", "2220", "1111", "2111", "1211", "2211", /* ┸ ┹ ┺ ┻ ┼ ┽ ┾ ┿ */
	"1121", "1112", "1122", "2121", "1221", "2112", "1212", "2221", /* ╀ ╁ ╂ ╃ ╄ ╅ ╆ ╇ */
	"2212", "2122", "1222", "2222", "1100", "2200", "0011", "0022", /* ╈ ╉ ╊ ╋ ╌ ╍ ╎ ╏ */
	"3300", "0033", "0301", "0103", "0303", "3001", "1003", "3003", /* ═ ║ ╒ ╓ ╔ ╕ ╖ ╗ */
	"0310", "0130", "0330", "3010", "1030", "3030", "0311", "0133", /* ╘ ╙ ╚ ╛ ╜ ╝ ╞ ╟ */
	"0333", "3011", "1033", "3033", "3301", "1103", "3303", "3310", /* ╠ ╡ ╢ ╣ ╤ ╥ ╦ ╧ */
	"1130", "3330", "3311", "1133", "3333", "0101", "1001", "1010", /* ╨ ╩ ╪ ╫ ╬ ╭ ╮ ╯ */
	"0110", "0000", "0000", "0000", "1000", "0010", "0100", "0001", /* ╰ ╱ ╲ ╳ ╴ ╵ ╶ ╷ */
	"2000", "0020", "0200", "0002", "1200", "0012", "2100", "0021", /* ╸ ╹ ╺ ╻ ╼ ╽ ╾ ╿ */
};
/* clang-format on */

struct junction {
	cairo_t *cr;
	struct cell_size size;
	enum weight arms[ARMS];
};

/* Where a light line starts, across a cell of this extent. */
static int middle(const struct junction *j, int extent)
{
	return (extent - j->size.stroke) / 2;
}

/* A bar from the arm's edge of the cell to its middle. In strokes, it goes `beyond` the middle, is
 * shifted sideways by `offset`, and has that thickness. */
static void add_bar(const struct junction *j, enum arm arm, int beyond, int offset, int thickness)
{
	bool horizontal = arm < UP;
	int t = j->size.stroke, length = horizontal ? j->size.width : j->size.height;
	int across = middle(j, horizontal ? j->size.height : j->size.width) + offset * t;
	int from = arm & 1 ? middle(j, length) - beyond * t : 0;
	int to = arm & 1 ? length : middle(j, length) + t + beyond * t;

	if (horizontal)
		cairo_rectangle(j->cr, from, across, to - from, thickness * t);
	else
		cairo_rectangle(j->cr, across, from, thickness * t, to - from);
}

static void add_arm(const struct junction *j, enum arm arm)
{
	const enum weight *sides = &j->arms[arm < UP ? UP : LEFT];
	bool ends_at_double = sides[0] == DOUBLE && sides[1] == DOUBLE && !j->arms[arm ^ 1];
	int beyond = ends_at_double ? -1 : sides[0] > LIGHT || sides[1] > LIGHT;

	switch (j->arms[arm]) {
	case NONE:
		break;
	case LIGHT:
		add_bar(j, arm, beyond, 0, 1);
		break;
	case HEAVY:
		add_bar(j, arm, beyond, -1, 3);
		break;
	case DOUBLE:
		/* Each of the two lines stops at an inner corner, and goes round an outer one. */
		for (int side = 0; side < 2; side++)
			add_bar(j, arm, sides[side] == DOUBLE ? -1 : sides[!side] == DOUBLE,
			        2 * side - 1, 1);
		break;
	}
}

static int dashes_of(uint32_t code)
{
	switch (code & ~3U) {
	case 0x2504:
		return 3;
	case 0x2508:
		return 4;
	case 0x254c:
		return 2;
	default:
		return 0;
	}
}

static void clip_to_dashes(const struct junction *j, int count)
{
	bool horizontal = j->arms[LEFT];
	int length = horizontal ? j->size.width : j->size.height, gap = MAX(length / count / 3, 1);

	for (int i = 0; i < count; i++) {
		int from = length * i / count, len = length * (i + 1) / count - gap - from;

		if (horizontal)
			cairo_rectangle(j->cr, from, 0, len, j->size.height);
		else
			cairo_rectangle(j->cr, 0, from, j->size.width, len);
	}
	cairo_clip(j->cr);
}

static void add_arc(const struct junction *j)
{
	double half = j->size.stroke / 2.0;
	double x = middle(j, j->size.width) + half, y = middle(j, j->size.height) + half;
	double radius = floor(x) - 1, dx = j->arms[RIGHT] ? radius : -radius;
	double dy = j->arms[DOWN] ? radius : -radius, handle = 0.45;

	cairo_move_to(j->cr, x, j->arms[DOWN] ? j->size.height : 0);
	cairo_line_to(j->cr, x, y + dy);
	cairo_curve_to(j->cr, x, y + dy * handle, x + dx * handle, y, x + dx, y);
	cairo_line_to(j->cr, j->arms[RIGHT] ? j->size.width : 0, y);
}

/* The lines are longer than the cell, which clips them, so that they reach its corners. */
static void add_diagonals(const struct junction *j, unsigned which)
{
	int w = j->size.width, h = j->size.height;

	if (which & 1) {
		cairo_move_to(j->cr, 2 * w, -h);
		cairo_line_to(j->cr, -w, 2 * h);
	}
	if (which & 2) {
		cairo_move_to(j->cr, -w, -h);
		cairo_line_to(j->cr, 2 * w, 2 * h);
	}
}

bool box_drawing_draw(cairo_t *cr, struct cell_size size, uint32_t code)
{
	struct junction j = { .cr = cr, .size = size };

	if (code < FIRST || code - FIRST >= COUNT(WEIGHTS))
		return false;
	for (enum arm arm = LEFT; arm < ARMS; arm++)
		j.arms[arm] = (enum weight)(WEIGHTS[code - FIRST][arm] - '0');

	if (code >= ARCS && code < HALVES) {
		if (code < DIAGONALS)
			add_arc(&j);
		else
			add_diagonals(&j, code - DIAGONALS + 1);
		cairo_stroke(cr);
		return true;
	}
	if (dashes_of(code))
		clip_to_dashes(&j, dashes_of(code));
	for (enum arm arm = LEFT; arm < ARMS; arm++)
		add_arm(&j, arm);
	cairo_fill(cr);
	return true;
}
