#include "kaval/scrollback.h"

#include <zstd.h>

#include "kaval/store_alloc.h"
#include "proto/screen/row.h"

enum {
	COMPRESSION_LEVEL = 1,
	/* A logical line ends after it has filled this many blocks, so that no reader needs room
	 * for more. */
	LINE_BLOCKS_MAX = MIB / STORE_BLOCK_SIZE,
};

static void bitmap_set(uint64_t *bitmap, size_t index)
{
	bitmap[index / 64] |= UINT64_C(1) << index % 64;
}

static bool bitmap_has(const uint64_t *bitmap, size_t index)
{
	return bitmap[index / 64] >> index % 64 & 1;
}

static uint8_t *block_data(const struct scrollback *h, const struct store_block *block)
{
	return store_at(h->store, store_block_at(block->index));
}

static void note_published_blocks(struct scrollback *h)
{
	memset(h->published, 0, sizeof h->published);
	for (size_t i = 0; i < h->count; i++)
		bitmap_set(h->published, h->blocks[i].index);
	h->new_blocks = 0;
}

void scrollback_will_publish(const struct scrollback *h)
{
	h->store->numbers.cleared = h->cleared;
	h->store->numbers.whole = h->whole;
}

void scrollback_published(struct scrollback *h)
{
	uint64_t unsettled = 0;

	note_published_blocks(h);
	for (size_t i = h->count - MIN(h->count, STORE_UNSETTLED_BLOCKS); i < h->count; i++)
		unsettled += h->blocks[i].lines;
	uint64_t settled = h->lines_ever - MIN(unsettled, STORE_UNSETTLED_LINES);

	h->store->numbers.settled = MAX(h->store->numbers.settled, settled);
}

void scrollback_renumber(struct scrollback *h, uint64_t line, bool are_numbers_right)
{
	bool has_dropped_blocks = h->whole;

	if (h->lines > line)
		h->count = h->lines = 0;
	h->whole = are_numbers_right && h->lines ? line - h->lines + has_dropped_blocks : line;
	h->store->numbers.settled = h->lines_ever = line;
}

bool scrollback_keeps_more_than(const struct scrollback *h, size_t bytes)
{
	const struct store_backlog *backlog = &h->store->backlog;
	size_t blocks = bytes / STORE_BLOCK_SIZE;
	uint64_t line = h->lines_ever;

	if (!(backlog->keeps & KEEP_LINES) || h->count <= blocks)
		return false;
	for (size_t i = h->count - blocks; i < h->count; i++)
		line -= h->blocks[i].lines;
	return line > backlog->line;
}

bool scrollback_open(struct scrollback *h, struct store *store, const struct slot_view *view)
{
	size_t count = view->slot.block_count;

	*h = (struct scrollback){ .store = store, .lines_ever = view->slot.lines_ever };
	h->cleared = MIN(store->numbers.cleared, h->lines_ever);
	h->whole = MIN(store->numbers.whole, h->lines_ever);
	for (size_t i = 0; i < count; i++)
		if (view->blocks[i].index >= STORE_BLOCKS ||
		    MAX(view->blocks[i].stored_len, view->blocks[i].rows_len) > STORE_BLOCK_SIZE)
			return false;
	h->blocks = xcalloc(count, sizeof *h->blocks);
	for (; h->count < count; h->count++) {
		h->blocks[h->count] = view->blocks[h->count];
		h->lines += view->blocks[h->count].lines;
	}
	note_published_blocks(h);
	return true;
}

void scrollback_close(struct scrollback *h)
{
	free(h->blocks);
	buf_free(&h->row_starts);
	*h = (struct scrollback){ 0 };
}

/* Takes the lowest free index, so that a flood reuses the same few pages. */
static struct store_block fresh_block(const struct scrollback *h)
{
	uint64_t used[BLOCK_BITMAP_WORDS];
	uint16_t index = 0;

	memcpy(used, h->published, sizeof used);
	for (size_t i = 0; i < h->count; i++)
		bitmap_set(used, h->blocks[i].index);
	while (bitmap_has(used, index))
		index++;
	return (struct store_block){ .index = index,
		                     .generation = ++h->store->block_generations[index] };
}

/* Returns whether a block went. The line that is then the oldest may have begun in it. */
static bool drop_oldest(struct scrollback *h)
{
	const struct store_backlog *backlog = &h->store->backlog;

	if (h->count < 2)
		return false;
	size_t lines_left = h->lines - h->blocks[0].lines;
	bool is_kept = (backlog->keeps & KEEP_LINES) && h->lines_ever - lines_left >= backlog->line;

	if (h->count < STORE_LIVE_BLOCKS && (lines_left <= STORE_HISTORY_LINES || is_kept))
		return false;
	h->lines = lines_left;
	h->whole = MAX(h->whole, h->lines_ever - lines_left + 1);
	memmove(h->blocks, h->blocks + 1, --h->count * sizeof *h->blocks);
	return true;
}

bool scrollback_drop_old(struct scrollback *h)
{
	size_t before = h->count;

	while (drop_oldest(h))
		continue;
	return h->count < before;
}

static struct store_block *open_block(struct scrollback *h)
{
	scrollback_drop_old(h);
	h->new_blocks++;
	struct store_block block = fresh_block(h);
	h->blocks = xrealloc(h->blocks, (h->count + 1) * sizeof *h->blocks);
	h->blocks[h->count] = block;
	return &h->blocks[h->count++];
}

uint8_t *scrollback_reserve(struct scrollback *h, size_t max)
{
	struct store_block *last = h->count ? &h->blocks[h->count - 1] : NULL;

	if (UNLIKELY(!last || last->compressed || last->rows_len + max > STORE_BLOCK_SIZE))
		last = open_block(h);
	return block_data(h, last) + last->rows_len;
}

static bool line_is_too_long(const struct scrollback *h)
{
	size_t blocks = 0;

	while (blocks < h->count && !h->blocks[h->count - 1 - blocks].lines)
		blocks++;
	return blocks > LINE_BLOCKS_MAX;
}

void scrollback_commit(struct scrollback *h)
{
	struct store_block *last = &h->blocks[h->count - 1];
	struct row_head head;

	memcpy(&head, block_data(h, last) + last->rows_len, sizeof head);
	if (UNLIKELY(!h->lines_ever) && h->store->start_row && !last->rows_len &&
	    head.size == sizeof head)
		return;
	if (UNLIKELY(!last->rows_len) && line_is_too_long(h)) {
		head.flags &= ~ROW_WRAPPED;
		memcpy(block_data(h, last), &head, sizeof head);
	}
	unsigned ended = !(head.flags & ROW_WRAPPED);
	last->stored_len = last->rows_len += head.size;
	last->lines += ended;
	h->lines += ended;
	h->lines_ever += ended;
}

static bool make_writable(struct scrollback *h, struct store_block *block)
{
	if (!block->compressed && !bitmap_has(h->published, block->index))
		return true;
	struct store_block copy = fresh_block(h);
	if (store_read_block(h->store, block, block_data(h, &copy)) < 0)
		return false;
	copy.stored_len = copy.rows_len = block->rows_len;
	copy.lines = block->lines;
	*block = copy;
	return true;
}

/* Rows can only be found from the start of their block, so that is done once for them all. */
static bool find_rows(struct scrollback *h, const struct store_block *block)
{
	static_assert(STORE_BLOCK_SIZE <= UINT16_MAX + 1, "a row's start fits");
	struct bytes rest = { block_data(h, block), block->rows_len }, row;
	struct row_head head;

	while (row_next(&rest, &head, &row)) {
		uint16_t start = (uint16_t)(row.ptr - block_data(h, block));

		buf_add(&h->row_starts, &start, sizeof start);
	}
	if (rest.len)
		scrollback_end_pops(h);
	return !rest.len;
}

bool scrollback_pop(struct scrollback *h, struct bytes *row)
{
	while (h->count && !h->blocks[h->count - 1].rows_len)
		h->count--;
	struct store_block *last = h->count ? &h->blocks[h->count - 1] : NULL;
	if (!last || !make_writable(h, last) || (!h->row_starts.len && !find_rows(h, last)))
		return false;

	struct row_head head;
	uint16_t start;
	memcpy(&start, h->row_starts.ptr + h->row_starts.len - sizeof start, sizeof start);
	*row = (struct bytes){ block_data(h, last) + start, last->rows_len - start };
	memcpy(&head, row->ptr, sizeof head);
	unsigned ended = !(head.flags & ROW_WRAPPED);
	/* After a kill, readers may know of a clear that has yet to be replayed. */
	if (ended && h->lines_ever <= MAX(h->store->numbers.settled, h->cleared))
		return false;
	h->row_starts.len -= sizeof start;
	last->stored_len = last->rows_len -= head.size;
	last->lines -= ended;
	h->lines -= ended;
	h->lines_ever -= ended;
	return true;
}

void scrollback_end_pops(struct scrollback *h)
{
	buf_free(&h->row_starts);
}

void scrollback_clear(struct scrollback *h)
{
	h->count = h->lines = 0;
	h->cleared = h->lines_ever;
}

bool scrollback_compress_one(struct scrollback *h)
{
	for (size_t i = 0; i + 1 < h->count; i++) {
		struct store_block *block = &h->blocks[i];

		if (block->compressed)
			continue;
		struct store_block copy = fresh_block(h);
		size_t len =
		        ZSTD_compress(block_data(h, &copy), STORE_BLOCK_SIZE, block_data(h, block),
		                      block->rows_len, COMPRESSION_LEVEL);
		if (ZSTD_isError(len))
			continue; /* it would grow */
		block->index = copy.index;
		block->generation = copy.generation;
		block->stored_len = (uint32_t)len;
		block->compressed = true;
		return true;
	}
	return false;
}

void scrollback_trim(struct scrollback *h)
{
	uint32_t lengths[STORE_BLOCKS] = { 0 };
	size_t free_from = STORE_BLOCKS_AT;

	for (size_t i = 0; i < h->count; i++)
		lengths[h->blocks[i].index] = h->blocks[i].stored_len;
	for (size_t index = 0; index < STORE_BLOCKS; index++) {
		if (!bitmap_has(h->published, index)) {
			/* A slow reader of an older slot must not take the zeros for rows. */
			if (h->store->block_generations[index])
				h->store->block_generations[index]++;
			continue;
		}
		store_punch(h->store, free_from, store_block_at(index));
		free_from = store_block_at(index) + lengths[index];
	}
	store_punch(h->store, free_from, STORE_SLOTS_AT);
}
