/* grid.h: the cells of one screen. It knows nothing of cursors, margins or history.
 *
 * A line is three planes with an entry a column. Plain text touches only the first, a byte a cell,
 * and clearing a line touches none. */
#pragma once
#include "proto/screen/row.h"

/* Each plane may be written this far past the last column, so that copies go in whole blocks. */
enum { LINE_SLACK = 16 };

struct glyph {
	uint8_t bytes[ROW_GLYPH_MAX];
};

struct line {
	uint8_t *cells;       /* enum row_cell */
	struct style *styles; /* meaningful only if styled */
	struct glyph *glyphs; /* meaningful only under a CELL_GLYPH */
	uint16_t len; /* columns from here on are unstyled blanks, whatever the planes hold */
	bool wrapped; /* then len is the width, or one less if a wide character did not fit */
	bool styled;
	bool has_glyphs; /* false promises that there is none */
};

struct grid {
	struct line *lines; /* slides along window, so that scrolling moves one line */
	struct line *window;
	unsigned cols, rows;
};

void grid_init(struct grid *grid, unsigned cols, unsigned rows);
/* Leaves *grid zeroed, which may be freed again. */
void grid_free(struct grid *grid);
/* Move the lines from top to bottom up by one. The line that leaves comes in at the other end, as
 * it is, and is returned. */
struct line *grid_rotate_up(struct grid *grid, unsigned top, unsigned bottom);
/* The same by n lines, at most as many as there are. Up by all but n is down by n. */
void grid_rotate_up_by(struct grid *grid, unsigned top, unsigned bottom, unsigned n);

enum { STYLES_BLOCK = 8 };

/* Write whole blocks, of which the last may reach past n. n is not 0. */
static inline void styles_fill_blocks(struct style *styles, size_t n, const struct style *style)
{
	/* As a vector it is one store a cell, where a compiler would make it one a field. */
	uint32_t bits __attribute__((vector_size(sizeof *style)));
	const struct style *end = styles + n;

	memcpy(&bits, style, sizeof bits);
	do {
#pragma GCC unroll 8
		for (size_t i = 0; i < STYLES_BLOCK; i++)
			memcpy(styles++, &bits, sizeof bits);
	} while (styles < end);
}

static inline uint8_t glyph_cell(unsigned width, size_t len)
{
	return (uint8_t)(CELL_GLYPH | (width - 1) * CELL_WIDE | len);
}

static inline void line_clear(struct line *line)
{
	line->len = 0;
	line->wrapped = line->styled = line->has_glyphs = false;
}

/* Make the first len columns real cells. */
void line_extend(struct line *line, unsigned len);
/* Make the styles meaningful. */
void line_begin_styles(struct line *line);
/* If a wide character straddles the left edge of column x, make it two spaces in this style. */
void line_split(struct line *line, unsigned x, const struct style *style);
/* Make n columns from x real and give them this style. The caller then writes their cells. */
void line_claim(struct line *line, unsigned x, unsigned n, const struct style *style);
/* The same for the columns [from, to), whose cells and glyphs the caller has already written,
 * starting on no wide character's right half. */
void line_adopt(struct line *line, unsigned from, unsigned to, const struct style *style);
void line_put_ascii(struct line *line, unsigned x, struct bytes text, const struct style *style);
/* A cluster of at most ROW_GLYPH_MAX bytes that is not a single ASCII character. */
void line_put_glyph(struct line *line, unsigned x, struct bytes text, unsigned width,
                    const struct style *style);
/* Any one cluster, n times over. */
void line_put_copies(struct line *line, unsigned x, struct bytes text, unsigned width, unsigned n,
                     const struct style *style);
/* Blank the columns [from, to). */
void line_erase(struct line *line, unsigned from, unsigned to, const struct style *style);
/* Copy n columns, maybe within one line. Halves of wide characters become spaces in this style. */
void line_copy(struct line *to, unsigned to_x, struct line *from, unsigned from_x, unsigned n,
               const struct style *style);

/* The column where the character covering x starts. */
static inline unsigned line_start_of(const struct line *line, unsigned x)
{
	return x < line->len && line->cells[x] == CELL_TAIL ? x - 1 : x;
}

/* These describe the character that starts at x. */
static inline struct bytes line_text(const struct line *line, unsigned x)
{
	if (x >= line->len)
		return bytes_of(" ");
	if (line->cells[x] < CELL_GLYPH)
		return (struct bytes){ line->cells + x, 1 };
	return (struct bytes){ line->glyphs[x].bytes, line->cells[x] & CELL_LENGTH };
}

static inline unsigned line_width(const struct line *line, unsigned x)
{
	return x < line->len && line->cells[x] >= (CELL_GLYPH | CELL_WIDE) ? 2 : 1;
}

static inline struct style line_style(const struct line *line, unsigned x)
{
	return x < line->len && line->styled ? line->styles[x] : (struct style){ 0 };
}
