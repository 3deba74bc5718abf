/* frame.h: draw one of kolu's own views on a window's alternate screen. A view fills in all the
 * rows each time, and only those that have changed are written. */
#pragma once
#include "clients/cli/text_line.h"
#include "clients/cli/viewer/window.h"

/* Zero-initialised is empty. */
struct frame {
	unsigned cols, rows;
	bool is_light; /* the window's background */
	struct text_line *lines;
	bool has_cursor;
	unsigned cursor_x, cursor_y;

	struct buf *written; /* each row, as the window has it */
	struct buf written_cursor;
	struct text_line outside; /* takes what is drawn past the last row */
};

/* Free it, which also has the next drawing write every row. */
void frame_forget(struct frame *f);
/* Take the window over. window_undo_modes gives it back. */
void frame_enter(struct frame *f, struct window *w, bool reports_mouse);
void frame_begin(struct frame *f, const struct window *w);
struct text_line *frame_line(struct frame *f, unsigned y);
/* Empty a row that has been drawn, and return it. */
struct text_line *frame_clear_line(struct frame *f, unsigned y);
/* Show the cursor at the present end of a row. */
void frame_put_cursor(struct frame *f, unsigned y);
void frame_end(struct frame *f, struct window *w);
