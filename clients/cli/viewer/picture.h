/* picture.h: what a window shows of a terminal, and the notes that are drawn over it.
 *
 * A terminal's picture is on the window's main screen, so its lines scroll into the window's own
 * scrollback. A picture is replaced by erasing it, never by scrolling it away, as the terminal
 * will send those rows when they have become history. What the user's shell wrote is never erased.
 */
#pragma once
#include "clients/cli/viewer/window.h"
#include "proto/lib/strv.h"

enum output_kind {
	SHOW_MORE,
	SHOW_REPAINT, /* starts from default modes */
	SHOW_CLIPPED, /* the first clipped repaint; these stay out of the scrollback */
};
void picture_show(struct window *w, struct bytes data, enum output_kind kind);
/* Undo the modes, and erase the picture. With expects_next, the window goes on showing it until
 * something else is drawn, if it can. */
void picture_erase(struct window *w, bool expects_next);
/* Put a line of text into the scrollback, above the next repaint. */
void picture_set_heading(struct window *w, const char *text);

/* Draw a note over the bottom rows, in place of any other. The output cannot be resumed after this;
 * the caller must get a repaint. */
void picture_cover(struct window *w, const struct strv *rows);
/* The same for a few words in the bottom right corner. */
void picture_label(struct window *w, const char *text);
/* Leave the note's rows blank, for when there will be no repaint. */
void picture_uncover(struct window *w);

/* Have the window show nothing of what is drawn between these two until the second. */
void picture_hold(struct window *w);
void picture_release(struct window *w);
