/* image.h: the emulator's private part of an image (proto/screen/screen.h), a stored format.
 *
 * Sections follow the visible rows, to the end of the image. A reader skips a section that it does
 * not know, and takes what a struct's section lacks as zero. So a later release adds sections, or
 * fields for which zero means "as before", and renumbers nothing. */
#pragma once
#include "proto/screen/style.h"
#include "proto/screen/viewer_tty_facts.h"

struct section_head {
	uint32_t tag, len; /* len bytes follow, unaligned */
};

enum section_tag {
	SECTION_STATE = 1,   /* struct state; the only one that is always there */
	SECTION_MAIN_ROWS,   /* the main screen, while the alternate one hides it */
	SECTION_TAB_STOPS,   /* a bit a column, unless they are at every eighth */
	SECTION_PEN_LINK,    /* the open OSC 8 link */
	SECTION_COLOURS,     /* struct stored_colour for each that the program set */
	SECTION_FACTS,       /* struct stored_facts */
	SECTION_TITLE_STACK, /* a line each, oldest first */
	SECTION_SEQUENCE,    /* struct sequence, if one is half read */
	SECTION_STRING,      /* what is kept of its string */
	SECTION_TAGS,
};

enum mode {
	MODE_INSERT = 1 << 0,
	MODE_NEWLINE = 1 << 1,
	MODE_APP_CURSOR_KEYS = 1 << 2,
	MODE_REVERSE_VIDEO = 1 << 3,
	MODE_AUTOWRAP = 1 << 4,
	MODE_CURSOR_BLINK = 1 << 5,
	MODE_CURSOR_VISIBLE = 1 << 6,
	MODE_REVERSE_WRAP = 1 << 7,
	MODE_APP_KEYPAD = 1 << 8,
	MODE_BACKSPACE_SENDS_BS = 1 << 9,
	MODE_SIDE_MARGINS = 1 << 10,
	MODE_MOUSE_PRESS = 1 << 11,
	MODE_MOUSE_CLICK = 1 << 12,
	MODE_MOUSE_DRAG = 1 << 13,
	MODE_MOUSE_MOTION = 1 << 14,
	MODE_FOCUS = 1 << 15,
	MODE_MOUSE_UTF8 = 1 << 16,
	MODE_MOUSE_SGR = 1 << 17,
	MODE_MOUSE_URXVT = 1 << 18,
	MODE_MOUSE_PIXELS = 1 << 19,
	MODE_ALTERNATE_SCROLL = 1 << 20,
	MODE_META_EIGHT_BIT = 1 << 21,
	MODE_META_ESCAPE = 1 << 22,
	MODE_BRACKETED_PASTE = 1 << 23,
	MODE_FRAME = 1 << 24,
	MODE_GRAPHEMES = 1 << 25,
	MODE_SCHEME_REPORTS = 1 << 26,
	MODE_HAS_VIEWER = 1 << 27,
	MODES_DEFAULT = MODE_AUTOWRAP | MODE_CURSOR_VISIBLE,
};

/* How the cursor came to where it is. */
enum cursor_past {
	CURSOR_MOVED,
	CURSOR_AFTER_TEXT, /* the character to its left was just printed, and may yet grow */
	CURSOR_AT_EDGE,    /* so was the one under it, and the next one wraps */
};

enum charset { CHARSET_ASCII, CHARSET_GRAPHICS, CHARSET_BRITISH, CHARSETS };

/* What DECSC saves. All zero is home with the defaults. */
struct cursor {
	struct style pen;
	uint16_t x, y;
	uint8_t past;         /* enum cursor_past */
	uint8_t origin;       /* DECOM */
	uint8_t shift;        /* which of charsets is in use */
	uint8_t single_shift; /* 2 or 3 for the next character alone, else 0 */
	uint8_t charsets[4];  /* enum charset */
	uint8_t reserved[4];
};

enum { KEYBOARD_DEPTH = 15, KEYBOARD_FLAGS = 31, CURSOR_SHAPES = 7, OTHER_KEYS_LEVELS = 4 };

/* The kitty keyboard stack. flags[depth] is in force, and the entries above it are zero. */
struct keyboard {
	uint8_t depth;
	uint8_t flags[KEYBOARD_DEPTH];
};

struct state {
	uint64_t offset;
	uint64_t withheld_end; /* of the latest range */
	struct cursor cursor;
	struct cursor saved[2]; /* main, alternate */
	struct keyboard keyboards[2];
	uint32_t modes, saved_modes;       /* enum mode */
	uint16_t top, bottom, left, right; /* the margins, inclusive */
	uint8_t alternate;
	uint8_t cursor_shape; /* DECSCUSR */
	uint8_t modify_other_keys;
	uint8_t history_open; /* the newest row in history wraps into the screen */
	uint8_t reserved[28];
};

enum parser_state {
	PARSE_GROUND,
	PARSE_UTF8,
	PARSE_ESCAPE,
	PARSE_CSI,
	PARSE_STRING,
	PARSE_STRING_ESCAPE,
	PARSE_STATES,
};

enum { PARAMETERS_MAX = 32, DEFERRED_MAX = 8 };

/* The sequence or character being read. */
struct sequence {
	uint64_t start;
	uint16_t parameters[PARAMETERS_MAX];
	uint32_t colons; /* bit i: parameter i came after a colon */
	uint8_t count;   /* of parameters, at least 1 in a CSI; or of bytes in utf8 */
	uint8_t state;   /* enum parser_state */
	uint8_t prefix;  /* a CSI's private marker; the byte that opened a string */
	uint8_t intermediate;
	uint16_t parameter_at[PARAMETERS_MAX]; /* from start */
	/* Controls inside a sequence wait for its end, so nothing changes past the boundary. */
	uint64_t deferred_at[DEFERRED_MAX];
	uint8_t deferred[DEFERRED_MAX];
	uint8_t deferred_count;
	uint8_t spoiled; /* malformed or too long: it will be withheld and do nothing */
	uint8_t utf8[4];
	uint8_t reserved[10];
};

/* Colours 0 to 255 come first. */
enum { PALETTE_FOREGROUND = 256, PALETTE_BACKGROUND, PALETTE_CURSOR, PALETTE_SIZE };

struct stored_colour {
	uint32_t index, rgb;
};

struct stored_facts {
	uint32_t colours[FACTS_COLOURS];
	uint16_t cell_width_px, cell_height_px;
	uint32_t kitty_keyboard;
};

static_assert(sizeof(struct cursor) == 32 && sizeof(struct state) == 192 &&
                      sizeof(struct sequence) == 232 && sizeof(struct stored_facts) == 84,
              "a stored format");
