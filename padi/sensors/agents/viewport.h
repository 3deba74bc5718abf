/* viewport.h: the visible screen as a grid of cells. */
#pragma once
#include "padi/sensors/agents/state_report.h"

struct viewport_cell {
	uint32_t code : 30; /* the cluster's first code point; 0 in the right half of a wide one */
	uint32_t faint : 1; /* dim text, or a drawn cursor in front of dim text */
	uint32_t is_colored : 1;
	uint32_t background;
};

struct viewport {
	int cols, rows, cursor_x, cursor_y;
	bool cursor_visible, is_alternate;
	struct viewport_cell *cells;
};

/* Returns 0 or a negative errno. *out starts zeroed. */
int viewport_open(struct bytes image, struct viewport *out);
void viewport_free(struct viewport *v);

/* A hash of the characters, in which a dot that may blink and a spinner count as blanks. */
uint64_t viewport_steady_hash(const struct viewport *v);

/* Positions outside the screen hold a space. */
uint32_t viewport_code(const struct viewport *v, int y, int x);
uint32_t viewport_background(const struct viewport *v, int y, int x);
/* The first column from x on that is not blank, or cols. */
int viewport_skip(const struct viewport *v, int y, int x);
/* The last row that is not blank, or 0. */
int viewport_last_row(const struct viewport *v);
bool viewport_has_at(const struct viewport *v, int y, int x, const char *text);
bool viewport_row_has(const struct viewport *v, int y, const char *text);
