#include "padi/log/reader.h"

void log_reader_free(struct log_reader *r)
{
	frame_free(&r->frame);
	buf_free(&r->segments);
	segment_close(&r->file);
	r->listed_end = r->open_number = 0;
}

static const struct segment *segment_at(const struct log_reader *r, size_t index)
{
	return (const struct segment *)r->segments.ptr + index;
}

static size_t segment_count(const struct log_reader *r)
{
	return r->segments.len / sizeof(struct segment);
}

/* *count_out gets the number of segments that start at or before a position. The list is made anew
 * if the log may have grown past that. */
static int find_segment(struct log_reader *r, uint64_t position, size_t *count_out)
{
	struct log_state state;
	int rc = 0;

	if (position >= r->listed_end) {
		r->segments.len = r->open_number = 0;
		rc = log_list_segments(r->log, r->stream, &r->segments, &state);
		r->listed_end = state.end[r->stream];
	}
	*count_out = segment_count(r);
	while (*count_out && segment_at(r, *count_out - 1)->start > position)
		--*count_out;
	return rc;
}

static int open_segment(struct log_reader *r, size_t index)
{
	if (r->open_number == index + 1)
		return 0;
	int rc = segment_open(&r->file, log_id(r->log), r->stream, segment_at(r, index));

	r->open_number = rc < 0 ? 0 : index + 1;
	return rc;
}

/* The index of the open segment's first frame that ends after a position. */
static size_t find_frame(const struct log_reader *r, uint64_t position)
{
	size_t low = 0, high = r->file.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (r->file.frames[middle].head.end <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns 0 for a frame that is empty or damaged. */
static int read_frame(struct log_reader *r, size_t index)
{
	const struct frame_head *head = &r->file.frames[index].head;

	return head->start < head->end ? segment_read(&r->file, index, &r->frame) : 0;
}

static int search_forwards(struct log_reader *r, uint64_t position)
{
	size_t before;
	int rc = find_segment(r, position, &before);

	for (size_t s = before - (before > 0); rc == 0 && s < segment_count(r); s++) {
		rc = open_segment(r, s);
		for (size_t i = find_frame(r, position); rc == 0 && i < r->file.count; i++)
			rc = read_frame(r, i);
	}
	return rc;
}

int log_reader_at_or_after(struct log_reader *r, uint64_t position)
{
	bool uses_old_list = position < r->listed_end;
	int rc = search_forwards(r, position);

	if (rc || !uses_old_list)
		return rc;
	/* All the listed segments may have been dropped since, to make room for new ones. */
	r->listed_end = 0;
	return search_forwards(r, position);
}

int log_reader_at_or_before(struct log_reader *r, uint64_t position)
{
	size_t s;
	int rc = find_segment(r, position, &s);

	while (rc == 0 && s--) {
		rc = open_segment(r, s);
		for (size_t i = MIN(find_frame(r, position) + 1, r->file.count); rc == 0 && i--;)
			if (r->file.frames[i].head.start <= position)
				rc = read_frame(r, i);
	}
	return rc;
}
