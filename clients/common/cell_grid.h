/* cell_grid.h: the result of screen_cells, checked and laid out as a grid. */
#pragma once
#include "proto/screen/style.h"
#include "proto/wire/message.h"

struct cell {
	struct bytes text; /* valid UTF-8; empty for a blank, and for a wide cell's right half */
	struct style style;
	unsigned cols; /* of the text */
};

struct cell_grid {
	unsigned cols, rows;
	struct cell *cells;
	bool has_cursor;
	unsigned cursor_x, cursor_y;
	msgpack_unpacked source;
};
void cell_grid_free(struct cell_grid *g);

/* *out starts empty, and borrows from the first argument. It is to be freed after a failure too. */
int cell_grid_read(struct bytes input, struct cell_grid *out, struct error *err);
int cell_grid_from_value(value *screen, struct cell_grid *out, struct error *err);

static inline struct cell *cell_grid_at(const struct cell_grid *g, unsigned x, unsigned y)
{
	return &g->cells[(size_t)y * g->cols + x];
}
