/* emulator.h: runs kaval/vt for one terminal. It parses the ring and *publishes* the screen to the
 * store, where the image serves readers and is the checkpoint for the next worker. The struct vt is
 * freed while the terminal is quiet, and loaded from the store again when it is needed. */
#pragma once
#include "kaval/cpu_budget.h"
#include "kaval/reprint.h"
#include "kaval/scrollback.h"
#include "kaval/vt/vt.h"

/* The vt_feed budget for one turn of the loop. It takes about half a millisecond at most. */
enum { EMULATOR_TURN_WORK = 64 * KIB };

struct output_range {
	uint64_t start, end;
};

struct emulator {
	struct store *store;
	struct vt *vt;
	struct scrollback history;
	struct reprint reprint;
	unsigned cols, rows;
	uint64_t parsed, published; /* output offsets */
	bool changed;               /* since the last publication */
	bool awaits_frame_end;      /* a publication is due, but would show half a frame */
	size_t reply_backlog;       /* bytes of replies since the input queue was last empty */
	uint64_t replay_end;        /* the offset up to which earlier workers had read */
	uint64_t hash, hashed_generation;

	struct token_bucket cpu_budget;
	bool is_slow;   /* the last vt_feed used up its budget */
	int64_t cpu_us; /* taken by steps, and by parsing while is_slow was set */
	int64_t step_began_us;

	/* The ranges of output that viewers must not get; complete from offset withheld_from on. */
	struct output_range *withheld;
	size_t withheld_count;
	uint64_t withheld_from, withheld_end;
};

/* Publish the first screen of a new store. */
void emulator_format(struct store *store, unsigned cols, unsigned rows, unsigned start_row,
                     const struct facts *facts);
/* Where a woken terminal goes on from. */
struct emulator_seed {
	/* Bytes to draw that are not part of the output: first lines that are settled already, and
	 * then the rest. */
	struct bytes settled, rest;
	uint64_t offset;       /* of the first output */
	uint64_t line;         /* the number of the first line of the rest */
	uint64_t cleared_line; /* as in struct store_line_numbers */
	bool follows_gap;      /* some lines before the rest are missing */
};
/* Call it after emulator_format. */
void emulator_seed(struct store *store, const struct emulator_seed *seed);
/* Neither writes anything. A store is readable if this build knows its formats, and loadable if
 * its screen and history really load. */
bool emulator_is_readable(const struct store *store);
bool emulator_is_loadable(struct store *store);
/* Resume from the published screen. Later output is left for emulator_parse, unless it has crashed
 * or hung two workers: then it is skipped. */
void emulator_open(struct emulator *e, struct store *store);
void emulator_close(struct emulator *e);

struct vt *emulator_vt(struct emulator *e);
/* Like emulator_vt, for a *step*: work on the whole screen that cannot be interrupted. Until
 * emulator_end_step, CPU time and faults are charged to the terminal, and no other function of this
 * file may be called. */
struct vt *emulator_begin_step(struct emulator *e);
void emulator_end_step(struct emulator *e);

static inline bool emulator_is_behind(const struct emulator *e)
{
	return e->parsed < e->store->ring.head;
}

/* Parse the ring towards its head, until *budget (as for vt_feed) is spent. Replies to queries go
 * into the input queue. */
void emulator_parse(struct emulator *e, int64_t *budget);
/* Skip what is unparsed when the program has ended, and say so on the screen. */
void emulator_skip_last_output(struct emulator *e);
/* Publish now; or, inside a synchronized update, return false and publish at its end. */
bool emulator_publish_frame(struct emulator *e);
/* Publish now, ending any synchronized update. */
void emulator_force_publish(struct emulator *e);
/* End a synchronized update that a publication is waiting for. */
void emulator_end_frame(struct emulator *e);
/* The screen_hash of the published screen. */
uint64_t emulator_hash(struct emulator *e);

/* These changes are not in the ring, so they survive a kill only once published. A resize publishes
 * by itself. */
void emulator_resize(struct emulator *e, unsigned cols, unsigned rows);
void emulator_set_facts(struct emulator *e, const struct facts *facts);
void emulator_lower_cursor(struct emulator *e, unsigned row);

/* Append the output in [from, to) that viewers may see. from is at least emulator_oldest_offset. */
void emulator_copy_output(const struct emulator *e, uint64_t from, uint64_t to, struct buf *out);
uint64_t emulator_oldest_offset(const struct emulator *e);

/* Do one short step of compaction, and return whether more remain. With quiet, the last step frees
 * the struct vt too. */
bool emulator_compact(struct emulator *e, bool quiet);
