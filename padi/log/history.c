#include "padi/log/history.h"

#include "proto/screen/row.h"

void history_free(struct history *h)
{
	store_copy_free(&h->copy);
	log_reader_free(&h->reader);
}

/* The lines [from, to) of rows that start with line first. */
static struct bytes slice(struct bytes rows, uint64_t first, uint64_t from, uint64_t to)
{
	rows = bytes_skip(rows, rows_first_lines(rows, from - first, NULL).len);
	return to == UINT64_MAX ? rows : rows_first_lines(rows, to - from, NULL);
}

static struct bytes slice_frame(const struct frame *frame, uint64_t from, uint64_t to)
{
	return slice(buf_bytes(&frame->content), frame->head.start, from,
	             to < frame->head.end ? to : UINT64_MAX);
}

/* Read from the store or the saved screen. */
static int read_recent(struct history *h, struct line_query query)
{
	const struct log_source *source = h->source;
	const struct store_copy *saved = &source->saved.screen;
	struct store_copy *copy = &h->copy;
	int rc = source->store || source->is_loaded ? 0 : SOURCE_NOT_LOADED;

	h->reader.log = source->log;
	h->reader.stream = LOG_LINES;
	if (source->store) {
		rc = store_read_lines(source->store->store, query, copy);
	} else if (rc == 0) {
		copy->offset = saved->offset;
		copy->bounds = saved->bounds;
		store_copy_choose_lines(copy, query);
		bool has_open_line = query.count && query.to > saved->end_line;
		struct bytes rows =
		        slice(buf_bytes(&saved->history), saved->first_line, copy->first_line,
		              has_open_line ? UINT64_MAX : copy->end_line);

		copy->image.len = copy->history.len = 0;
		buf_add(&copy->image, saved->image.ptr, saved->image.len);
		buf_add(&copy->history, rows.ptr, rows.len);
	}
	h->reaches_screen = query.to > copy->bounds.screen && copy->end_line == copy->bounds.screen;
	return rc;
}

/* A frame that is wanted whole is not copied. */
static void add_frame(struct frame *frame, uint64_t from, uint64_t to, struct buf *out)
{
	struct bytes rows = slice_frame(frame, from, to);
	struct buf emptied = *out;

	if (out->len || rows.ptr != frame->content.ptr) {
		buf_add(out, rows.ptr, rows.len);
		return;
	}
	*out = frame->content;
	out->len = rows.len;
	frame->content = emptied;
}

/* Returns whether the log has any of those lines. */
static int read_log_from(struct history *h, uint64_t from, uint64_t to, size_t max_bytes)
{
	struct store_copy *copy = &h->copy;
	const struct frame_head *head = &h->reader.frame.head;
	bool found = false;

	copy->history.len = 0;
	while (from < to && (!found || copy->history.len < max_bytes)) {
		int rc = log_reader_at_or_after(&h->reader, from);

		if (rc < 0)
			return rc;
		if (!rc || head->start >= to || (found && head->start > from))
			break;
		from = MAX(from, head->start);
		if (!found)
			copy->first_line = from;
		found = true;
		copy->end_line = MIN(to, head->end);
		add_frame(&h->reader.frame, from, copy->end_line, &copy->history);
		from = copy->end_line;
	}
	return found;
}

int history_read_from(struct history *h, uint64_t from, uint64_t to, size_t max_bytes)
{
	const struct history_bounds *bounds = &h->copy.bounds;
	int rc = read_recent(h, (struct line_query){ 0 });

	/* In a flood, the lines may move from the store to the log during the first try. */
	for (int tries = 2; rc == 0 && tries--;) {
		uint64_t log_to = MIN(to, bounds->oldest);

		from = MAX(from, bounds->cleared);
		if (from < log_to)
			rc = h->source->is_loaded ? read_log_from(h, from, log_to, max_bytes)
			                          : SOURCE_NOT_LOADED;
		if (rc) {
			h->reaches_screen = false;
			break;
		}
		rc = read_recent(h, (struct line_query){ from, to, UINT64_MAX, max_bytes, false });
		if (from >= bounds->oldest || log_to == MIN(to, bounds->oldest))
			break;
	}
	h->lost = MIN(h->copy.first_line, to) > MAX(from, bounds->cleared) ||
	          (h->reaches_screen && h->source->is_cut);
	return MIN(rc, 0);
}

/* parts holds runs of rows, newest first, each followed by its length. */
static void prepend_parts(struct bytes parts, struct buf *rows)
{
	struct buf all = { 0 };

	for (size_t len; parts.len;) {
		memcpy(&len, parts.ptr + parts.len - sizeof len, sizeof len);
		parts.len -= len + sizeof len;
		buf_add(&all, parts.ptr + parts.len, len);
	}
	buf_add(&all, rows->ptr, rows->len);
	buf_free(rows);
	*rows = all;
}

/* Put up to count lines from the log above those in the copy. */
static int read_log_before(struct history *h, uint64_t count, size_t max_bytes, enum gap_rule rule)
{
	struct store_copy *copy = &h->copy;
	const struct frame *frame = &h->reader.frame;
	AUTO(buf_free) struct buf parts = { 0 };
	uint64_t cleared = copy->bounds.cleared;
	bool has_text =
	        copy->first_line < copy->end_line || (h->reaches_screen && !h->source->is_blank);

	while (count && h->has_older && copy->history.len + parts.len < max_bytes) {
		int rc = log_reader_at_or_before(&h->reader, copy->first_line - 1);
		uint64_t end = rc > 0 ? MIN(copy->first_line, frame->head.end) : 0;

		if (rc < 0)
			return rc;
		if (end < copy->first_line && end > cleared && has_text && rule == STOP_AT_GAP)
			break;
		h->lost |= end < copy->first_line;
		if (!(h->has_older = end > cleared))
			break;
		if (!has_text)
			copy->end_line = end;
		has_text = true;
		copy->first_line = MAX(MAX(frame->head.start, cleared), end - MIN(end, count));
		struct bytes rows = slice_frame(frame, copy->first_line, end);

		buf_add(&parts, rows.ptr, rows.len);
		buf_add(&parts, &rows.len, sizeof rows.len);
		count -= end - copy->first_line;
		h->has_older = copy->first_line > cleared;
	}
	prepend_parts(buf_bytes(&parts), &copy->history);
	return 0;
}

int history_read_before(struct history *h, uint64_t before, uint64_t count, size_t max_bytes,
                        enum gap_rule rule)
{
	struct store_copy *copy = &h->copy;
	int rc = read_recent(h, (struct line_query){ .to = before, .count = count });

	if (copy->first_line == copy->end_line)
		copy->first_line = copy->end_line = MIN(before, copy->end_line);
	h->lost = h->reaches_screen && h->source->is_cut;
	h->has_older = copy->first_line > copy->bounds.cleared;
	if (rc < 0 || !h->has_older || copy->end_line - copy->first_line == count)
		return rc;
	if (!h->source->is_loaded)
		return SOURCE_NOT_LOADED;
	return read_log_before(h, count - (copy->end_line - copy->first_line), max_bytes, rule);
}
