/* vt.h: the terminal emulator. Bytes in, state out, no I/O and no clock.
 *
 * The state is a pure function of the calls made, however the bytes are split between them, and
 * vt_save followed by vt_load loses none of it. Offsets count the bytes fed since vt_new. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/screen/screen.h"
#include "proto/screen/viewer_tty_facts.h"

struct vt;

/* What the emulator asks of its owner. No callback may call back into the emulator. */
struct vt_host {
	void *context;
	/* The whole answer to the query that ends at offset end: at most one call a sequence. */
	void (*reply)(void *context, uint64_t end, struct bytes answer);
	/* The bytes [start, end) must not reach a viewer's terminal, which would answer them or
	 * leave its stream in a state that we do not follow. Ranges arrive in order, and none
	 * starts before a boundary that vt_boundary has already given. */
	void (*withhold)(void *context, uint64_t start, uint64_t end);

	/* Room for one row (proto/screen/row.h) of at most max <= ROW_SIZE_MAX bytes. */
	uint8_t *(*history_reserve)(void *context, size_t max);
	/* The reserved room now holds a row, which becomes the newest in history. */
	void (*history_commit)(void *context);
	/* Take back the newest row; *row is valid until the next history call. False if none.
	 * Only vt_resize does this, and before it adds any row. */
	bool (*history_pop)(void *context, struct bytes *row);
	/* in_frame is as vt_in_frame would say. */
	void (*history_clear)(void *context, bool in_frame);
};

/* Sizes are within the SCREEN_ limits. The cursor starts at the left of start_row. *host is
 * copied. */
struct vt *vt_new(const struct vt_host *host, unsigned cols, unsigned rows, unsigned start_row);
void vt_free(struct vt *vt);

/* Returns how many bytes were taken. That is all of them, unless stop_at_frame_end is set and a
 * synchronized update ended before the last, or the budget ran out.
 *
 * *budget is the work allowed, and is reduced by the work done; NULL sets no limit. The unit is a
 * byte read or a cell written, which takes some nanoseconds. A budget above zero is enough
 * for one byte. A sequence is carried out whole, so it can leave the budget below zero, but none
 * costs more than a few passes over the screen. */
size_t vt_feed(struct vt *vt, struct bytes in, bool stop_at_frame_end, int64_t *budget);

/* Pass over n bytes unseen: the offset advances, and any half-read sequence is dropped and
 * withheld. The n bytes are not vetted, so a viewer needs a repaint instead of them. */
void vt_skip(struct vt *vt, uint64_t n);

/* Reflows the main screen and its join with history. */
void vt_resize(struct vt *vt, unsigned cols, unsigned rows);

/* Learn about the typist's real terminal, for answering queries. Unknown facts change nothing. */
void vt_learn(struct vt *vt, const struct facts *facts);

/* Where the half-read sequence or character starts; the offset itself if there is none. It is at
 * most a MiB behind: a sequence that is bound to be withheld is given up as it arrives. */
uint64_t vt_boundary(const struct vt *vt);

/* The offset just past the latest sequence that set metadata (screen.h); 0 if none has. */
uint64_t vt_metadata_offset(const struct vt *vt);

/* Whether a viewer runs in this terminal: SCREEN_VIEWER_MODE is set. */
bool vt_has_viewer(const struct vt *vt);
unsigned vt_cursor_row(const struct vt *vt);
/* Move the main screen's cursor down to that row, if it is above. */
void vt_lower_cursor(struct vt *vt, unsigned row);

bool vt_in_frame(const struct vt *vt);
/* End a synchronized update that the program left open. */
void vt_end_frame(struct vt *vt);

/* Write the image (proto/screen/screen.h) to out, which has room for SCREEN_IMAGE_MAX, and return
 * its length. Memory more than 64 bytes past that length is not touched. */
size_t vt_save(const struct vt *vt, uint8_t *out);
/* The most that vt_save can write for a screen of that size. */
size_t vt_image_max(unsigned cols, unsigned rows);
/* Returns 0, -EPROTO (another version) or -EBADMSG. Calls no callback. */
int vt_load(const struct vt_host *host, struct bytes image, struct vt **vt_out);

/* Append the bytes that bring a terminal of the same size to this state: history (rows end to end,
 * oldest first), both screens, cursors, title and every mode. The program's bytes from vt_boundary
 * on can follow. The terminal must be in its default modes, with its cursor on any row: what is
 * above that row scrolls into its own scrollback. No query and no bell is among the bytes. */
void vt_paint(const struct vt *vt, struct bytes history, struct buf *out);

/* For a terminal of another size. vt_paint_clipped redraws all of it with the part of the visible
 * screen that fits and holds the cursor, never scrolling. vt_paint_modes states the title and each
 * mode that shapes input (keys, mouse, paste, focus) absolutely, whatever was set before. */
void vt_paint_clipped(const struct vt *vt, unsigned cols, unsigned rows, struct buf *out);
void vt_paint_modes(const struct vt *vt, struct buf *out);
