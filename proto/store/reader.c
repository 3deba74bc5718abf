#include "proto/store/reader.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "proto/screen/row.h"

enum { TRIES = 200 };

int store_map(int fd, bool writable, struct store **out)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		return -errno;
	if (st.st_size != STORE_SIZE)
		return -EPROTO;
	struct store *store =
	        mmap(NULL, STORE_SIZE, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
	if (store == MAP_FAILED)
		return -errno;
	/* Huge pages would undo the sparseness; so would a core dump, which reads every hole. */
	madvise(store, STORE_SIZE, MADV_NOHUGEPAGE);
	madvise(store, STORE_SIZE, MADV_DONTDUMP);

	int rc = memcmp(store->magic, STORE_MAGIC, sizeof store->magic) != 0 ? -EBADMSG
	         : store->version != STORE_VERSION                           ? -EPROTO
	                                                                     : 0;
	if (rc < 0)
		store_unmap(store);
	else
		*out = store;
	return rc;
}

void store_unmap(const struct store *store)
{
	if (store)
		munmap((void *)store, STORE_SIZE);
}

void store_copy_free(struct store_copy *copy)
{
	buf_free(&copy->image);
	buf_free(&copy->history);
}

int store_view_slot(const struct store *store, uint64_t generation, struct slot_view *out)
{
	const struct store_slot *shared = (void *)store_at(store, store_slot_at(generation));
	struct store_slot slot = *(const volatile struct store_slot *)shared;

	if (slot.block_count > STORE_LIVE_BLOCKS || slot.image_len > SCREEN_IMAGE_MAX)
		return -EBADMSG;
	out->slot = slot;
	out->blocks = (const void *)(shared + 1);
	out->image =
	        (struct bytes){ (const void *)(out->blocks + slot.block_count), slot.image_len };
	return 0;
}

bool store_is_behind(const struct store *store)
{
	struct slot_view view;
	uint64_t head = store->ring.head, generation = store->generation;

	return store_view_slot(store, generation, &view) < 0 || view.slot.offset < head ||
	       store->generation != generation;
}

int store_read_block(const struct store *store, const struct store_block *block, uint8_t *out)
{
	if (block->index >= STORE_BLOCKS || block->stored_len > STORE_BLOCK_SIZE ||
	    block->rows_len > STORE_BLOCK_SIZE)
		return -EBADMSG;
	const uint8_t *shared = store_at(store, store_block_at(block->index));
	AUTO(buf_free) struct buf frame = { 0 };

	/* zstd must not be given input that changes under it. */
	if (block->compressed)
		buf_add(&frame, shared, block->stored_len);
	else
		memcpy(out, shared, block->rows_len);
	atomic_thread_fence(memory_order_acquire);
	if (store->block_generations[block->index] != block->generation)
		return -EAGAIN;
	if (block->compressed &&
	    ZSTD_decompress(out, block->rows_len, frame.ptr, frame.len) != block->rows_len)
		return -EBADMSG;
	return 0;
}

/* Some lines of a list of blocks, counted from the list's first. */
struct line_range {
	uint64_t from, to;
	bool has_open_line; /* also the unfinished line after the last whole one */
	size_t max_bytes;
};

static uint64_t count_lines(const struct store_block *blocks, size_t count)
{
	uint64_t lines = 0;

	for (size_t i = 0; i < count; i++)
		lines += blocks[i].lines;
	return lines;
}

/* Lowers range->to if max_bytes ends the copy early. It goes oldest first, to stay ahead of a
 * flood, which reuses blocks in that order. */
static int read_range(const struct store *store, const struct store_block *blocks, size_t count,
                      struct line_range *range, struct buf *out)
{
	size_t start = out->len;
	uint64_t line = 0; /* the one that the block's first row belongs to */

	for (size_t i = 0;
	     i < count && (range->has_open_line || MAX(line, range->from) < range->to);
	     line += blocks[i++].lines) {
		uint64_t next = line + blocks[i].lines, first = MAX(line, range->from);

		if (next < range->from)
			continue;
		struct bytes rows = { buf_reserve(out, STORE_BLOCK_SIZE), blocks[i].rows_len };
		int rc = store_read_block(store, &blocks[i], out->ptr + out->len);

		if (rc < 0)
			return rc;
		rows = bytes_skip(rows, rows_first_lines(rows, first - line, NULL).len);
		if (out->len - start + rows.len >= range->max_bytes && first < next &&
		    next < range->to) {
			range->to = next;
			range->has_open_line = false;
		}
		if (next >= range->to && !range->has_open_line)
			rows = rows_first_lines(rows, range->to - first, NULL);
		if (rows.ptr != out->ptr + out->len)
			memmove(out->ptr + out->len, rows.ptr, rows.len);
		out->len += rows.len;
	}
	return 0;
}

int store_read_history(const struct store *store, const struct store_block *blocks, size_t count,
                       size_t lines, struct buf *out)
{
	uint64_t stored = count_lines(blocks, count);
	struct line_range range = { stored - MIN(stored, MIN(lines, STORE_HISTORY_LINES)), stored,
		                    true, SIZE_MAX };

	return read_range(store, blocks, count, &range, out);
}

/* The published slot's list of blocks. */
struct block_list {
	struct store_block blocks[STORE_LIVE_BLOCKS];
	size_t count;
	uint64_t first_line;
};

static struct history_bounds bounds_of(const struct store *store, uint64_t first, uint64_t screen)
{
	uint64_t cleared = MIN(store->numbers.cleared, screen);
	uint64_t whole = MIN(store->numbers.whole, screen);

	return (struct history_bounds){ .cleared = cleared,
		                        .oldest = MAX(first, MAX(cleared, whole)),
		                        .settled = MIN(store->numbers.settled, screen),
		                        .screen = screen };
}

/* Copy the slot, then see whether it was still the published one. list may be NULL. */
static int read_slot(const struct store *store, bool skips_rows, struct block_list *list,
                     struct store_copy *out)
{
	uint64_t generation = store->generation;
	struct slot_view view;
	int rc = store_view_slot(store, generation, &view);

	if (rc == 0) {
		struct screen_head head = { 0 };

		memcpy(&head, view.image.ptr, sizeof head);
		out->offset = view.slot.offset;
		out->first_line = out->end_line = view.slot.lines_ever;
		out->image.len = out->history.len = 0;
		buf_add(&out->image, view.image.ptr,
		        skips_rows ? MIN(view.image.len, head.metadata_size) : view.image.len);
	}
	if (rc == 0 && list) {
		list->count = view.slot.block_count;
		memcpy(list->blocks, view.blocks, list->count * sizeof *list->blocks);
		list->first_line =
		        out->end_line - MIN(out->end_line, count_lines(list->blocks, list->count));
		out->bounds = bounds_of(store, list->first_line, out->end_line);
	}
	atomic_thread_fence(memory_order_acquire);
	return store->generation == generation ? rc : -EAGAIN;
}

void store_copy_choose_lines(struct store_copy *copy, struct line_query query)
{
	const struct history_bounds *bounds = &copy->bounds;
	uint64_t end = MIN(MAX(query.to, bounds->oldest), bounds->screen);
	uint64_t first = MAX(query.from, end - MIN(end, query.count));

	copy->first_line = MIN(MAX(first, bounds->oldest), end);
	copy->end_line = end;
}

int store_read_lines(const struct store *store, struct line_query query, struct store_copy *out)
{
	struct block_list list;
	int rc = -EAGAIN;

	for (int i = 0; i < TRIES && rc == -EAGAIN; i++) {
		if ((rc = read_slot(store, query.skips_rows, &list, out)) < 0)
			continue;
		store_copy_choose_lines(out, query);
		struct line_range range = {
			.from = out->first_line - list.first_line,
			.to = out->end_line - list.first_line,
			.has_open_line = query.count && query.to > out->bounds.screen,
			.max_bytes = query.max_bytes ? query.max_bytes : SIZE_MAX,
		};

		rc = read_range(store, list.blocks, list.count, &range, &out->history);
		out->end_line = list.first_line + range.to;
	}
	return rc;
}

int store_read(const struct store *store, size_t history_lines, struct store_copy *out)
{
	struct line_query last = { .to = UINT64_MAX,
		                   .count = MIN(history_lines, STORE_HISTORY_LINES) };

	return store_read_lines(store, last, out);
}

int store_read_metadata(const struct store *store, struct store_copy *out, struct screen_head *head)
{
	int rc = -EAGAIN;

	for (int i = 0; i < TRIES && rc == -EAGAIN; i++)
		rc = read_slot(store, true, NULL, out);
	return rc < 0 ? rc : screen_head_read(buf_bytes(&out->image), head);
}
