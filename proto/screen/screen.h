/* screen.h: the saved image of a terminal's emulator, as readers in other processes see it.
 *
 * An image starts with struct screen_head. The *metadata* that the program has reported, such as
 * its title, comes next, within the first metadata_size bytes, so a listing copies only those. Then
 * come the rows and the emulator's private state (kaval/vt/image.h). Images come from shared memory
 * or disk: nothing in one is trusted. This is a stored format, in the machine's byte order. */
#pragma once
#include <assert.h>

#include "proto/lib/buf.h"

enum {
	SCREEN_VERSION = 1,
	SCREEN_COLS_MIN = 2,
	SCREEN_COLS_MAX = 1000,
	SCREEN_ROWS_MIN = 1,
	SCREEN_ROWS_MAX = 500,
	SCREEN_IMAGE_MAX = 62 * MIB,
	/* kolu's own private mode. A viewer sets it in its window, which may be a kolu terminal. */
	SCREEN_VIEWER_MODE = 7578,
};

enum screen_mode {
	SCREEN_ALTERNATE = 1 << 0,
	SCREEN_CURSOR_VISIBLE = 1 << 1,
	SCREEN_APP_CURSOR_KEYS = 1 << 2,
	SCREEN_BRACKETED_PASTE = 1 << 3,
	SCREEN_IN_FRAME = 1 << 4, /* inside a synchronized update (mode 2026) */
};

/* The latest report on one topic, uninterpreted. */
struct screen_metadata {
	uint64_t offset;  /* the output offset just past the sequence; 0 if there was none */
	uint32_t at, len; /* its text, within the image */
};

enum screen_topic {
	SCREEN_TITLE,         /* OSC 0, 2 */
	SCREEN_DIRECTORY,     /* OSC 7 */
	SCREEN_MARK_PROMPT,   /* OSC 133 or 633 A, the latest: the text from the letter on */
	SCREEN_MARK_INPUT,    /* B */
	SCREEN_MARK_OUTPUT,   /* C */
	SCREEN_MARK_FINISHED, /* D */
	SCREEN_COMMAND_LINE,  /* OSC 633 E: the text after "E;" */
	SCREEN_STATUS, /* OSC 7501: the latest report of each id, a line each, oldest first */
	SCREEN_RESUME, /* OSC 7577: the latest few, oldest first, each as a line "OFFSET;TEXT" */
	SCREEN_TOPICS,
};

struct screen_head {
	uint32_t version;
	uint32_t metadata_size;
	uint16_t cols, rows;
	uint16_t cursor_x, cursor_y; /* from 0, always inside the screen */
	uint32_t modes;              /* enum screen_mode */
	uint8_t kitty_flags;         /* top of the visible screen's kitty keyboard stack */
	uint8_t modify_other_keys;
	uint16_t reserved;
	uint32_t visible_at, visible_len; /* the rows of the visible screen, within the image */
	struct screen_metadata metadata[SCREEN_TOPICS];
	struct screen_metadata spare[3]; /* zero: room for later topics */
};
static_assert(sizeof(struct screen_head) == 224, "a stored format");

/* Needs only the first metadata_size bytes. Returns 0, -EPROTO (another version) or -EBADMSG. */
int screen_head_read(struct bytes image, struct screen_head *head_out);

/* Borrows from image. Empty if never reported, or out of bounds. */
struct bytes screen_metadata_text(struct bytes image, const struct screen_head *head,
                                  enum screen_topic topic);

/* The path that OSC 7 last reported, or NULL. It is not trustworthy. The caller frees. */
char *screen_directory(struct bytes image, const struct screen_head *head);

/* The rows of the visible screen, which borrow from image. Empty if out of bounds. */
struct bytes screen_visible_rows(struct bytes image, const struct screen_head *head);

/* Make *image that of an empty screen, which can be rendered but not loaded into an emulator. */
void screen_make_blank(struct buf *image, unsigned cols, unsigned rows);
