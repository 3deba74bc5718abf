/* ansi_writer.h: write rows and cells as the bytes that make another terminal show them. */
#pragma once
#include "kaval/vt/terminal.h"

/* What the other terminal is set to. It starts in its defaults, at the left of a row. */
struct ansi_writer {
	struct buf *out;
	unsigned cols;
	unsigned x; /* cols while a wrap is due */
	struct style style;
	struct bytes link;    /* borrowed */
	struct bytes cluster; /* what was last written, if the next character could join it */
	bool tinted;          /* the row may have scrolled in with a background colour */
	size_t link_bytes;    /* written for the present screen, or for the history */
};

/* The link of style is ignored for the given one. */
void ansi_writer_select(struct ansi_writer *w, struct style style, struct bytes link);
void ansi_writer_reset(struct ansi_writer *w);
void ansi_writer_move(struct ansi_writer *w, unsigned x, unsigned y);

/* Write logical lines, leaving their wrapping to the terminal, up to the first bad row. Returns
 * whether the last line goes on in the screen. */
bool ansi_writer_history(struct ansi_writer *w, struct bytes rows);
/* Write all rows of a screen downwards from the cursor. continued is from ansi_writer_history. */
void ansi_writer_screen(struct ansi_writer *w, const struct vt *vt, const struct grid *grid,
                        bool continued);
/* Write the characters that lie wholly in the columns [from, to), and spaces for halves. */
void ansi_writer_cells(struct ansi_writer *w, const struct vt *vt, const struct line *line,
                       unsigned from, unsigned to);
