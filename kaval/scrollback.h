/* scrollback.h: the writer's side of a terminal's history blocks.
 * What the published slot names is never changed: rows are only appended past its lengths, and a
 * block that must change is copied first. The oldest blocks go once STORE_HISTORY_LINES follow
 * them, unless they are part of the backlog (backlog.h) and there is room. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/store/reader.h"

enum { BLOCK_BITMAP_WORDS = (STORE_BLOCKS + 63) / 64 };

struct scrollback {
	struct store *store;
	struct store_block *blocks; /* oldest first; none is empty, but the last may be */
	size_t count;
	size_t lines;                           /* in those blocks */
	uint64_t lines_ever;                    /* as in struct store_slot */
	uint64_t cleared, whole;                /* as in struct store_line_numbers */
	size_t new_blocks;                      /* opened since the last publication */
	uint64_t published[BLOCK_BITMAP_WORDS]; /* the block indexes in the published slot */
	struct buf row_starts; /* while rows are popped, a uint16_t for each in the last block */
};

/* Resume from the published slot. Returns false, and starts empty, if its block list is damaged. */
bool scrollback_open(struct scrollback *h, struct store *store, const struct slot_view *view);
void scrollback_close(struct scrollback *h);
/* Call these just before and just after the present block list is published. */
void scrollback_will_publish(const struct scrollback *h);
void scrollback_published(struct scrollback *h);
/* Give the next line this number, which settles all the lines before it. Those get the numbers just
 * below, and are for viewers only unless they are the right ones. */
void scrollback_renumber(struct scrollback *h, uint64_t line, bool are_numbers_right);
/* Whether the blocks of the backlog take more than that. */
bool scrollback_keeps_more_than(const struct scrollback *h, size_t bytes);

/* As in struct vt_host. */
uint8_t *scrollback_reserve(struct scrollback *h, size_t max);
void scrollback_commit(struct scrollback *h);
bool scrollback_pop(struct scrollback *h, struct bytes *row);
void scrollback_clear(struct scrollback *h);
/* Call it after a series of pops, as any other change makes row_starts stale. */
void scrollback_end_pops(struct scrollback *h);

/* Drop the blocks that are no longer needed, and return whether there were any. */
bool scrollback_drop_old(struct scrollback *h);
/* Compress one block that is full. False if there is none left. */
bool scrollback_compress_one(struct scrollback *h);
/* Give back unused pages. Call it only right after a publication. */
void scrollback_trim(struct scrollback *h);
