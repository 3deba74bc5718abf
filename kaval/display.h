/* display.h: a terminal's emulator, fed from the ring and published to the store.
 * The emulator exists only while it is needed; the rest of the time the store is the screen. */
#pragma once
#include "kaval/scrollback.h"
#include "kaval/vt/vt.h"

struct range {
	uint64_t start, end;
};

struct display {
	struct store *store;
	struct vt *vt;
	struct scrollback history;
	unsigned cols, rows;
	uint64_t parsed, published; /* output offsets */
	bool changed;               /* since the last publication */
	bool awaits_frame_end;      /* a publication is due, but would show half a frame */
	size_t reply_backlog;       /* bytes of answers since the input queue was last empty */

	/* The ranges of output that viewers must not get; complete from offset withheld_from on. */
	struct range *withheld;
	size_t withheld_count;
	uint64_t withheld_from, withheld_end;
};

/* Count a crash against the store whose bytes were being parsed. Call once. */
void display_count_faults(void);

/* Publish the first screen of a new store. */
void display_format(struct store *store, unsigned cols, unsigned rows, unsigned start_row,
                    const struct facts *facts);
/* Then, put bytes that are no part of the output on that screen, and let the output start at an
 * offset. */
void display_seed(struct store *store, struct bytes prelude, uint64_t offset);
/* Neither writes anything. Whether the store's formats are ones that this build knows; and whether
 * it can really load all that is in it. */
bool display_is_readable(const struct store *store);
bool display_is_loadable(struct store *store);
/* Carry on from the published screen, and replay the output since. */
void display_open(struct display *d, struct store *store);
void display_close(struct display *d);

struct vt *display_vt(struct display *d);
/* Parse the ring up to its head. Answers go into the input queue. */
void display_catch_up(struct display *d);
/* Publish now and return true; or, inside a synchronized update, when that ends. */
bool display_publish_frame(struct display *d);
/* Publish now, ending any synchronized update. */
void display_publish_anyway(struct display *d);

void display_resize(struct display *d, unsigned cols, unsigned rows);
void display_learn(struct display *d, const struct facts *facts);

/* Append the output in [from, to) that viewers may see. from is at least display_oldest. */
void display_output(const struct display *d, uint64_t from, uint64_t to, struct buf *out);
uint64_t display_oldest(const struct display *d);

/* One short step of giving memory back. Returns whether there is more to do. With quiet, the
 * emulator goes too. */
bool display_tidy(struct display *d, bool quiet);
