/* reader.h: consistent copies out of a screen store, made while kaval writes it. Nothing in the
 * store is trusted. Failures are negative errnos: -EPROTO for another version, -EBADMSG for damage,
 * -EAGAIN if kaval changed the data during every try. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/store/layout.h"

int store_map(int fd, bool writable, struct store **out);
void store_unmap(const struct store *store);

/* The published slot, in place. It can change under anyone but the writer. */
struct slot_view {
	struct store_slot slot;
	const struct store_block *blocks;
	struct bytes image;
};
int store_view_slot(const struct store *store, uint64_t generation, struct slot_view *out);

struct store_copy {
	uint64_t offset; /* of the output that the image shows */
	/* history holds the logical lines [first_line, end_line). If those reach the screen, the
	 * start of a line that goes on there may follow. A line keeps its number for good. */
	uint64_t first_line, end_line;
	struct buf image, history;
	/* Where the terminal's whole history stands, by the numbers of its lines. */
	struct history_bounds {
		uint64_t cleared; /* the program has erased the lines before this */
		uint64_t oldest;  /* the first that could have been copied */
		uint64_t settled; /* the lines before this will never change */
		uint64_t screen;  /* the first that ends on the screen */
	} bounds;
};
void store_copy_free(struct store_copy *copy);

/* The screen, with the last history_lines logical lines above it, or STORE_HISTORY_LINES if that is
 * fewer. Here and below, *out starts empty, or holds an earlier copy. */
int store_read(const struct store *store, size_t history_lines, struct store_copy *out);

/* Of the lines [from, to), the last count. If `to` is past the screen's first line, the start of
 * that is included. */
struct line_query {
	uint64_t from, to, count;
	size_t max_bytes; /* if not 0, end after a whole line once there are about this many */
	bool skips_rows;  /* of the screen: copy only the image's head and metadata */
};
/* The screen, with as many of those lines as the store has. */
int store_read_lines(const struct store *store, struct line_query query, struct store_copy *out);
/* Set copy->first_line and end_line to those of the query that lie within copy->bounds. */
void store_copy_choose_lines(struct store_copy *copy, struct line_query query);

/* Only the image's head and its metadata, which is all that out->image then holds. */
int store_read_metadata(const struct store *store, struct store_copy *out,
                        struct screen_head *head);
/* Whether there is output that the published screen does not show yet. */
bool store_is_behind(const struct store *store);

/* Append the rows of the last lines logical lines in these blocks, and of any unfinished one. */
int store_read_history(const struct store *store, const struct store_block *blocks, size_t count,
                       size_t lines, struct buf *out);
/* Put a block's rows, block->rows_len bytes, at out. */
int store_read_block(const struct store *store, const struct store_block *block, uint8_t *out);

/* Append at most max bytes of output, from offset from on. Returns the offset of the first byte
 * appended, which is later than from if the store has dropped some. */
uint64_t store_read_output(const struct store *store, uint64_t from, size_t max, struct buf *out);
/* The same, but only if the store still has that offset. Else it appends nothing. */
bool store_read_output_at(const struct store *store, uint64_t from, size_t max, struct buf *out);
/* The offset of the oldest output in the store. */
uint64_t store_oldest_offset(const struct store *store);
/* When kaval read the byte at that offset, in epoch milliseconds. If the store no longer knows,
 * this is some later time and *is_exact is false. */
int64_t store_output_time(const struct store *store, uint64_t offset, bool *is_exact);
/* The offset of the first output that kaval is known to have read at that time or later. */
uint64_t store_output_since(const struct store *store, int64_t epoch_ms);
/* Append the struct store_time_mark of the output [from, to), in order. Unless the store has no
 * mark at all, the first is at from. */
void store_read_time_marks(const struct store *store, uint64_t from, uint64_t to, struct buf *out);
