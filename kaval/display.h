/* display.h: a terminal's emulator, fed from the ring and published to the store.
 * The emulator exists only while it is needed; the rest of the time the store is the screen. */
#pragma once
#include "kaval/pace.h"
#include "kaval/scrollback.h"
#include "kaval/vt/vt.h"

/* A budget (vt_feed) for one turn of the loop, which takes about half a millisecond at most. */
enum { DISPLAY_TURN_WORK = 64 * KIB };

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
	uint64_t replay_end;        /* the output that earlier workers had read */
	uint64_t hash, hashed_generation;

	struct pace pace;
	bool is_slow;   /* the last parsing used up its budget */
	int64_t cpu_us; /* taken by steps, and by parsing while is_slow was set */
	int64_t step_began_us;

	/* The ranges of output that viewers must not get; complete from offset withheld_from on. */
	struct range *withheld;
	size_t withheld_count;
	uint64_t withheld_from, withheld_end;
};

/* Count each crash and hang of the emulator against its terminal's store (guard.h). Call once. */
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
/* Carry on from the published screen. The output since is left for display_parse, unless it has
 * crashed or hung two workers: then it is skipped. */
void display_open(struct display *d, struct store *store);
void display_close(struct display *d);

struct vt *display_vt(struct display *d);
/* The same, to pass over the whole screen. Until display_end_step, time is charged to the terminal
 * and faults are counted against it. No other function of this file may be called meanwhile. */
struct vt *display_begin_step(struct display *d);
void display_end_step(struct display *d);

static inline bool display_is_behind(const struct display *d)
{
	return d->parsed < d->store->ring.head;
}

/* Parse the ring towards its head, until *budget (as for vt_feed) is spent. Answers go into the
 * input queue. */
void display_parse(struct display *d, int64_t *budget);
/* The program has ended, and what is unparsed would take too long. Say so on the screen instead. */
void display_skip_last_output(struct display *d);
/* Publish now and return true; or, inside a synchronized update, when that ends. */
bool display_publish_frame(struct display *d);
/* Publish now, ending any synchronized update. */
void display_publish_anyway(struct display *d);
/* End a synchronized update that a publication is waiting for. */
void display_end_frame(struct display *d);
/* The screen_hash of the published screen. */
uint64_t display_hash(struct display *d);

/* Neither of these is in the ring, so a replay would miss them. The first publishes. */
void display_resize(struct display *d, unsigned cols, unsigned rows);
void display_learn(struct display *d, const struct facts *facts);

/* Append the output in [from, to) that viewers may see. from is at least display_oldest. */
void display_output(const struct display *d, uint64_t from, uint64_t to, struct buf *out);
uint64_t display_oldest(const struct display *d);

/* One short step of giving memory back. Returns whether there is more to do. With quiet, the
 * emulator goes too. */
bool display_tidy(struct display *d, bool quiet);
