/* viewer/modes.h: follow what the bytes written to the user's terminal have changed in it, so that
 * it can be put back without asking anybody: kaval may be ahead of us, or gone. */
#pragma once
#include "proto/lib/buf.h"

enum { MODES_PARAMETERS = 16, MODES_CHANGED_MAX = 64 };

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
	uint32_t alternate; /* the mode by which that screen was entered; else 0 */
	struct {
		unsigned kitty_pushes;
		bool kitty_base_set;
		bool saved_origin; /* origin mode, as saved with the cursor */
	} screens[2];              /* main, alternate */
	unsigned title_pushes;
	unsigned dirty;             /* other things that need resetting */
	bool theme_reports_cleared; /* mode 2031 has been reset since the owner last cleared this */
};

void modes_follow(struct modes *m, struct bytes written);
bool modes_is_set(const struct modes *m, uint32_t private_mode);
/* Whether bytes of our own can go in here. */
bool modes_at_boundary(const struct modes *m);
/* Append the bytes that undo it all, and start afresh. */
void modes_undo(struct modes *m, unsigned cols, struct buf *out);
