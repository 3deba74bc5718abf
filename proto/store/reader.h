/* reader.h: consistent copies out of a screen store, made while kaval writes it. Nothing in the
 * store is trusted. Failures are negative errnos: -EPROTO for another version, -EBADMSG for damage,
 * -EAGAIN if kaval changed the data during every try. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/store/layout.h"

int store_map(int fd, bool writable, struct store **out);
/* A second mapping, for another thread, which stays valid when the first is unmapped. */
int store_map_again(const struct store *store, const struct store **out);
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
	/* The number of history's first logical line. A line keeps its number for good. */
	uint64_t first_line;
	struct buf image, history;
};
void store_copy_free(struct store_copy *copy);

/* The screen, with the last history_lines logical lines above it. *out starts empty, or
 * holds an earlier copy. */
int store_read(const struct store *store, size_t history_lines, struct store_copy *out);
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
 * appended, which is later than from if the ring has dropped some. */
uint64_t store_read_output(const struct store *store, uint64_t from, size_t max, struct buf *out);
