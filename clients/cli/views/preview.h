/* preview.h: a live picture of a terminal's screen, read from padi. It is no viewer of that
 * terminal, and changes nothing there. After each picture it waits for more output. */
#pragma once
#include "clients/cli/fleet/fleet.h"
#include "clients/cli/views/frame.h"
#include "clients/common/cell_grid.h"

/* Zero-initialised shows nothing. */
struct preview {
	struct place place;
	struct message reply; /* the grid borrows from it */
	struct cell_grid grid;
	struct error problem; /* if there is no picture */
	bool needs_drawing;

	bool is_reading;
	int64_t read_ms, due_ms; /* of the last read, and of the next; the second is 0 for none */
	/* When these change the picture may, with no output. */
	unsigned cols, rows;
	bool is_active;
	uint64_t revision;
};

/* Show that terminal, or with NULL none. Call it again whenever the fleet has changed. */
void preview_follow(struct preview *p, const struct place *place);
void preview_step(struct preview *p);
/* Draw the part that fits, up to the last row in use, in the rest of those rows of the frame. */
void preview_draw(const struct preview *p, struct frame *f, unsigned top, unsigned rows);
