#include "padi/log/output.h"

#include "padi/log/reader.h"

enum { MARKS_BYTES_MAX = 256 * KIB };

void output_piece_free(struct output_piece *piece)
{
	buf_free(&piece->data);
	buf_free(&piece->marks);
}

static void add_frame(const struct frame *frame, uint64_t from, struct output_piece *out)
{
	const struct store_time_mark *marks = (const void *)frame->marks.ptr;
	size_t count = frame->marks.len / sizeof *marks;

	buf_add(&out->data, frame->content.ptr + (from - frame->head.start),
	        frame->head.end - from);
	for (size_t i = 0; i < count; i++) {
		struct store_time_mark mark = marks[i];

		if (mark.offset < from && i + 1 < count && marks[i + 1].offset <= from)
			continue;
		mark.offset = MAX(mark.offset, from);
		buf_add(&out->marks, &mark, sizeof mark);
	}
}

/* Whole frames that start before `until`, so that the next read decodes none of them again. */
static int read_log(const struct log_source *source, uint64_t from, uint64_t until, size_t max,
                    struct output_piece *out)
{
	AUTO(log_reader_free) struct log_reader reader = { source->log, .stream = LOG_OUTPUT };
	const struct frame_head *head = &reader.frame.head;

	while (from < until && out->data.len < max && out->marks.len < MARKS_BYTES_MAX) {
		int rc = log_reader_at_or_after(&reader, from);

		if (rc <= 0 || head->start >= until || (out->data.len && head->start > from))
			return MIN(rc, 0);
		from = MAX(from, head->start);
		if (!out->data.len)
			out->offset = from;
		add_frame(&reader.frame, from, out);
		from = head->end;
	}
	return 0;
}

/* These two read the newest part if it has that offset. Else they return false, with *oldest_out
 * where it starts. */
static bool read_store(const struct store *store, uint64_t from, size_t max,
                       struct output_piece *out, uint64_t *oldest_out)
{
	bool has_it = store_read_output_at(store, from, max, &out->data);

	if (out->data.len)
		store_read_time_marks(store, from, from + out->data.len, &out->marks);
	*oldest_out = store_oldest_offset(store);
	out->end = store->ring.head;
	return has_it;
}

static bool read_saved(const struct log_source *source, uint64_t from, struct output_piece *out,
                       uint64_t *oldest_out)
{
	const struct buf *output = &source->saved.output;
	uint64_t end = source->saved.screen.offset, first = end - output->len;
	bool has_it = from >= first && from < end;

	if (has_it)
		buf_add(&out->data, output->ptr + (from - first), end - from);
	*oldest_out = from < first && output->len ? first : source->end;
	out->end = source->end;
	return has_it || from >= source->end;
}

int output_read(const struct log_source *source, uint64_t from, size_t max,
                struct output_piece *out)
{
	uint64_t oldest;

	out->offset = from;
	out->data.len = out->marks.len = 0;
	if (source->store && read_store(source->store->store, from, max, out, &oldest))
		return 0;
	if (!source->is_loaded)
		return SOURCE_NOT_LOADED;
	if (!source->store && read_saved(source, from, out, &oldest))
		return 0;
	/* What had left the store by now is in the log, unless it is lost. */
	out->offset = MAX(from, oldest);
	int rc = read_log(source, from, oldest, max, out);

	out->end = MAX(out->end, out->offset + out->data.len);
	return rc;
}
