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

int store_map_again(const struct store *store, const struct store **out)
{
	const struct store *again = mremap((void *)store, 0, STORE_SIZE, MREMAP_MAYMOVE);

	if (again == MAP_FAILED)
		return -errno;
	*out = again;
	return 0;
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

static size_t length_of_lines(struct bytes rows, size_t lines)
{
	struct bytes rest = rows, row;
	struct row_head head;

	while (lines && row_next(&rest, &head, &row))
		lines -= !(head.flags & ROW_WRAPPED);
	return rows.len - rest.len;
}

int store_read_history(const struct store *store, const struct store_block *blocks, size_t count,
                       size_t lines, struct buf *out)
{
	size_t first = count, found = 0;

	/* One line more than wanted, as the oldest may start in an earlier block. */
	lines = MIN(lines, STORE_HISTORY_LINES);
	while (first > 0 && found <= lines)
		found += blocks[--first].lines;

	/* Go oldest first, to stay ahead of a flood, which reuses blocks in that order. */
	for (size_t i = first; i < count; i++) {
		uint8_t *rows = buf_reserve(out, STORE_BLOCK_SIZE);
		size_t len = blocks[i].rows_len;
		int rc = store_read_block(store, &blocks[i], rows);

		if (rc < 0)
			return rc;
		if (i == first && found > lines) {
			size_t extra = length_of_lines((struct bytes){ rows, len }, found - lines);

			len -= extra;
			memmove(rows, rows + extra, len);
		}
		out->len += len;
	}
	return 0;
}

/* Copy the slot, then see whether it was still the published one. */
static int read_slot(const struct store *store, bool whole, struct store_block *blocks,
                     size_t *count, struct store_copy *out)
{
	uint64_t generation = store->generation;
	struct slot_view view;
	int rc = store_view_slot(store, generation, &view);

	if (rc == 0) {
		struct screen_head head = { 0 };

		memcpy(&head, view.image.ptr, sizeof head);
		out->offset = view.slot.offset;
		out->first_line = view.slot.lines_ever;
		out->image.len = out->history.len = 0;
		buf_add(&out->image, view.image.ptr,
		        whole ? view.image.len : MIN(view.image.len, head.metadata_size));
		if (blocks) {
			*count = view.slot.block_count;
			memcpy(blocks, view.blocks, *count * sizeof *blocks);
		}
	}
	atomic_thread_fence(memory_order_acquire);
	return store->generation == generation ? rc : -EAGAIN;
}

int store_read(const struct store *store, size_t history_lines, struct store_copy *out)
{
	struct store_block blocks[STORE_LIVE_BLOCKS];
	size_t count = 0;
	int rc = -EAGAIN;

	for (int i = 0; i < TRIES && rc == -EAGAIN; i++) {
		rc = read_slot(store, true, blocks, &count, out);
		if (rc == 0 && history_lines)
			rc = store_read_history(store, blocks, count, history_lines, &out->history);
	}
	size_t stored_lines = 0;
	for (size_t i = 0; i < count; i++)
		stored_lines += blocks[i].lines;
	out->first_line -= MIN(stored_lines, MIN(history_lines, STORE_HISTORY_LINES));
	return rc;
}

int store_read_metadata(const struct store *store, struct store_copy *out, struct screen_head *head)
{
	int rc = -EAGAIN;

	for (int i = 0; i < TRIES && rc == -EAGAIN; i++)
		rc = read_slot(store, false, NULL, NULL, out);
	return rc < 0 ? rc : screen_head_read(buf_bytes(&out->image), head);
}

uint64_t store_read_output(const struct store *store, uint64_t from, size_t max, struct buf *out)
{
	const uint8_t *ring = store_at(store, STORE_RING_AT);
	uint64_t tail = store->ring.tail, head = store->ring.head;
	size_t before = out->len;

	from = MAX(from, tail);
	if (from >= head)
		return from;
	size_t len = MIN(MIN(head - from, max), STORE_RING_SIZE), at = from % STORE_RING_SIZE;
	size_t until_wrap = MIN(len, STORE_RING_SIZE - at);
	buf_add(out, ring + at, until_wrap);
	buf_add(out, ring, len - until_wrap);

	atomic_thread_fence(memory_order_acquire);
	tail = store->ring.tail;
	if (tail <= from)
		return from;
	size_t overwritten = MIN(tail - from, len);
	if (overwritten < len)
		memmove(out->ptr + before, out->ptr + before + overwritten, len - overwritten);
	out->len -= overwritten;
	return tail;
}
