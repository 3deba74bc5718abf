/* layout.h: the screen store, one sparse memfd per terminal.
 *
 *   header | time marks | output ring | input queue | history blocks | slot 0 | slot 1, overflow
 *
 * kaval is the only writer, and may be killed between any two instructions. So each part is changed
 * in a way that lets the next worker tell what was done:
 *
 *   ring     The read() that delivers bytes also clears pending_flag (kaval/ring.c).
 *   input    A change is first written to intent, and can be redone from there (kaval/input.c).
 *   slots    The unused slot is written, and then *published* by advancing generation.
 *   history  Blocks that the published slot lists are only appended to (kaval/scrollback.c).
 *   overflow Bytes are copied there before they leave the ring (kaval/backlog.c).
 *
 * Readers take no lock. They copy, and retry if a generation has changed meanwhile (reader.h). */
#pragma once
#include <assert.h>
#include <stdatomic.h>

#include "proto/lib/exit_info.h"
#include "proto/lib/id.h"
#include "proto/screen/screen.h"

#define STORE_MAGIC "kolu-scr"

enum {
	STORE_VERSION = 1,
	STORE_HISTORY_LINES = 10000,
	STORE_RECEIPTS = 32,
	STORE_TIME_MARKS = 1024,
	STORE_TOKEN_SIZE = 24,
	/* A line is *settled* once this many lines, or else blocks, of history follow it. No resize
	 * takes it back onto the screen, so it can go to the log. */
	STORE_UNSETTLED_LINES = SCREEN_ROWS_MAX,
	STORE_UNSETTLED_BLOCKS = 16,

	STORE_RING_SIZE = 2 * MIB,
	STORE_OVERFLOW_SIZE = 16 * MIB,
	STORE_INPUT_SIZE = 8 * MIB,
	STORE_BLOCK_SIZE = 64 * KIB,
	STORE_LIVE_BLOCKS = 256,
	/* Blocks that the published slot names stay whole while a new set is being written. */
	STORE_BLOCKS = 2 * STORE_LIVE_BLOCKS + 2,
	STORE_SLOT_SIZE = SCREEN_IMAGE_MAX + 64 * KIB,

	STORE_TIME_MARKS_AT = 3584,
	/* Each other part starts on a page, for pages of up to 64 KiB. */
	STORE_RING_AT = 64 * KIB,
	STORE_INPUT_AT = STORE_RING_AT + STORE_RING_SIZE,
	STORE_BLOCKS_AT = STORE_INPUT_AT + STORE_INPUT_SIZE,
	STORE_SLOTS_AT = STORE_BLOCKS_AT + STORE_BLOCKS * STORE_BLOCK_SIZE,
	STORE_SIZE = STORE_SLOTS_AT + 2 * STORE_SLOT_SIZE,
	/* The end of slot 1, which only the very largest screens need. Those have no overflow. */
	STORE_OVERFLOW_AT = STORE_SIZE - STORE_OVERFLOW_SIZE,
};

/* Output has absolute offsets. The ring holds the bytes [tail, head), each at offset % size. */
struct store_ring {
	_Atomic uint64_t head, tail;
	/* A read of pending_len bytes was about to start at pending_at. The kernel zeroes
	 * pending_flag in the very call that delivers them. */
	uint64_t pending_at;
	uint32_t pending_len;
	uint8_t pending_flag, reserved[3];
	_Atomic int64_t last_epoch_ms, last_monotonic_ms; /* when head last moved */
};

/* The output from this offset on was read at that time, by a terminal of that size. */
struct store_time_mark {
	uint64_t offset;
	int64_t epoch_ms;
	uint16_t cols, rows;
	uint32_t reserved;
};
static_assert(STORE_TIME_MARKS_AT + STORE_TIME_MARKS * sizeof(struct store_time_mark) <=
                      STORE_RING_AT,
              "the time marks fit");

enum store_keep {
	KEEP_OUTPUT = 1 << 0,
	KEEP_LINES = 1 << 1,
	KEEP_PACING = 1 << 2, /* slow a flood down while much is kept */
};

/* The *backlog* is what padi has asked kaval to keep, as it has yet to copy it. Output that must
 * leave the ring meanwhile goes to the overflow, a second ring, and old history blocks stay in the
 * slot's list. All zero means that nothing is kept. */
struct store_backlog {
	uint32_t keeps;        /* enum store_keep */
	uint32_t has_overflow; /* the screen is small enough to leave room for it */
	uint64_t offset, line; /* where the backlog starts */
	/* The overflow holds the bytes [tail, head), each at offset % size, unless head is before
	 * the ring's tail. */
	_Atomic uint64_t overflow_head, overflow_tail;
};

/* Logical lines are numbered from the terminal's start, through every wake. */
struct store_line_numbers {
	_Atomic uint64_t settled; /* the lines before this will never change */
	_Atomic uint64_t cleared; /* the program has erased the lines before this */
	/* What the blocks hold before this line is for viewers only: a line that may have lost its
	 * start, or lines that a wake drew and whose numbers are not their own. */
	_Atomic uint64_t whole;
};

enum input_source { INPUT_HUMAN, INPUT_SCRIPT, INPUT_TERMINAL, INPUT_SOURCES = 4 };

struct store_input_state {
	uint64_t head;            /* the position after the last byte queued */
	uint64_t replied_through; /* queries that end at or before this offset have been answered */
	uint64_t counts[INPUT_SOURCES]; /* deliveries, by source */
};

/* What one sender has had queued, so that it can retry without typing anything twice. */
struct store_receipt {
	int64_t token;
	uint64_t bytes, output_offset;
	int64_t monotonic_ms;
};

/* A circular queue of bytes that the PTY has not taken yet. */
struct store_input {
	/* A file offset, which sendfile() advances in the very call that writes the bytes. */
	int64_t tail;
	struct store_input_state state;
	struct store_receipt receipts[STORE_RECEIPTS];
	/* A change to state and to one receipt, written out first so that it can be redone. */
	struct {
		uint32_t armed, receipt_index; /* STORE_RECEIPTS for none */
		struct store_input_state state;
		struct store_receipt receipt;
	} intent;
};

/* The line that is being typed, as far as the keys alone can tell. All zero if nothing is known. */
struct store_line {
	int64_t typist;     /* the token of the latest sender that typed; 0 for a person */
	int64_t turn_owner; /* the token of the latest sender that began a turn of its own */
	uint64_t typed_offset, entered_offset; /* the output so far at the latest key, and Enter */
	int64_t typed_ms, entered_ms;          /* by the monotonic clock */
	/* Since the line was last entered or emptied: */
	uint32_t human_characters;
	uint8_t script_text; /* a script has typed into it */
	uint8_t uncounted;   /* keys such as Up or Tab have made the count a guess */
	uint8_t held;        /* typist is about to press Enter */
	uint8_t escaped;     /* Escape was pressed, so a line editor may take text for commands */
};

/* The header, and so the handle of a mapped store. */
struct store {
	char magic[8];
	uint32_t version;
	uint32_t released; /* closing was asked for, and the keeper may not know yet */
	char id[ID_SIZE];
	struct exit_info exit_info; /* set once the process has ended and its output is published */
	_Atomic uint64_t generation; /* slot generation % 2 is the published one */
	_Atomic uint32_t viewers;
	uint32_t faults; /* crashes and hangs of the emulator (kaval/faults.h) */
	struct store_ring ring;
	struct store_input input;
	_Atomic uint32_t block_generations[STORE_BLOCKS]; /* advanced before a block is reused */
	uint32_t start_row; /* the rows above it are the viewer's own, and not our history */
	uint32_t reserved_word;
	struct store_line line, intended_line; /* the second is part of input.intent */
	uint32_t reserved[2];
	struct store_backlog backlog;
	struct store_line_numbers numbers;
	_Atomic uint64_t time_marks; /* how many there have been; see store_time_mark */
	/* What signs the program's OSC 7577 reports, padded with NULs. Only padi reads it. */
	char resume_token[STORE_TOKEN_SIZE];
};
static_assert(sizeof(struct store) == 3576, "the layout is stored");
static_assert(sizeof(struct store) <= STORE_TIME_MARKS_AT, "the header fits");

/* Whole rows (proto/screen/row.h), oldest first. */
struct store_block {
	uint16_t index;
	uint16_t compressed; /* one zstd frame */
	uint32_t generation;
	uint32_t stored_len, rows_len;
	uint32_t lines; /* rows that end a logical line */
};
static_assert(sizeof(struct store_block) == 20, "the layout is stored");

/* The screen as it was at one output offset. It is the checkpoint too: a new worker loads it
 * and replays the ring. block_count blocks follow, then the image (proto/screen/screen.h). */
struct store_slot {
	uint64_t offset;
	uint64_t withheld_end; /* the end of the last range that viewers must not see */
	uint64_t lines_ever;   /* logical lines that have entered history */
	uint32_t block_count, image_len;
};
static_assert(sizeof(struct store_slot) == 32, "the layout is stored");

/* How often people and scripts have typed. */
static inline uint64_t store_typed_inputs(const struct store *store)
{
	return store->input.state.counts[INPUT_HUMAN] + store->input.state.counts[INPUT_SCRIPT];
}

static inline uint8_t *store_at(const struct store *store, size_t at)
{
	return (uint8_t *)store + at;
}

static inline struct store_time_mark *store_time_mark(const struct store *store, uint64_t n)
{
	return (struct store_time_mark *)store_at(store, STORE_TIME_MARKS_AT) +
	       n % STORE_TIME_MARKS;
}

static inline size_t store_slot_at(uint64_t generation)
{
	return STORE_SLOTS_AT + generation % 2 * STORE_SLOT_SIZE;
}

static inline size_t store_block_at(size_t index)
{
	return STORE_BLOCKS_AT + index * STORE_BLOCK_SIZE;
}
