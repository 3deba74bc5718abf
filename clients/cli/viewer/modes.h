/* modes.h: track which modes the output has changed in the user's terminal, so that they can be
 * reset without kaval, which may be ahead of us or gone.
 *
 * It is a small escape sequence parser. ESC leads from any state to ESCAPE, and the next byte from
 * there to CSI, OSC, CHARSET or STRING (any string whose content is skipped). The final byte of a
 * sequence, CAN or SUB leads back to TEXT. */
#pragma once
#include "proto/lib/buf.h"

enum { MODES_PARAMETERS = 16, MODES_CHANGED_MAX = 64, MODES_TITLES_MAX = 10 };

enum { MODE_NUMBER_PASTE = 2004, MODE_NUMBER_THEME_REPORTS = 2031 };

/* The private modes that a window may keep on for itself, as bits. */
enum own_mode { OWN_THEME_REPORTS = 1, OWN_VIEWER = 2, OWN_PASTE = 4 };
enum { OWN_MODES = 3 };
extern const uint32_t own_mode_numbers[OWN_MODES];

/* Zero-initialised is a terminal in its default state. */
struct modes {
	/* The sequence being read. */
	enum { MODES_TEXT, MODES_ESCAPE, MODES_CHARSET, MODES_CSI, MODES_OSC, MODES_STRING } state;
	uint8_t prefix, intermediate;
	bool in_character; /* the last byte may not have ended its UTF-8 character */
	unsigned count;
	uint32_t parameters[MODES_PARAMETERS];

	uint32_t changed[MODES_CHANGED_MAX]; /* private modes that differ from their defaults */
	unsigned changed_count;
	uint32_t alternate; /* the mode by which the alternate screen was entered; else 0 */
	struct {
		unsigned kitty_pushes;
		bool kitty_base_set;
		bool saved_origin; /* origin mode, as saved with the cursor */
	} screens[2];              /* main, alternate */
	/* A push saves the icon's name (1), the title (2) or both (0). Some terminals ignore the
	 * first. */
	struct {
		uint8_t kinds[MODES_TITLES_MAX];
		unsigned count;
	} title_pushes;
	unsigned dirty;       /* other things that need resetting */
	unsigned own_cleared; /* enum own_mode: reset since the owner last cleared this */
};

void modes_track(struct modes *m, struct bytes written);
bool modes_is_set(const struct modes *m, uint32_t private_mode);
/* Whether the output is between sequences and characters, so that we can insert our own. */
bool modes_at_boundary(const struct modes *m);
/* Whether a program could carry on after modes_undo, with no more lost than its colours. */
bool modes_are_plain(const struct modes *m);
/* Append the bytes that undo it all, and start afresh. */
void modes_undo(struct modes *m, unsigned cols, struct buf *out);
