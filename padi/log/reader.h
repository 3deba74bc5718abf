/* reader.h: read the frames of one stream of a log. Any thread may have a reader. Calls block, and
 * fail with a negative errno. A frame that is damaged or has been dropped is passed over, which the
 * caller sees as a gap. */
#pragma once
#include "padi/log/log.h"

/* Set the first two, and zero the rest. */
struct log_reader {
	struct log *log; /* borrowed */
	enum log_stream stream;
	struct frame frame; /* the one last found. The caller may take its buffers */
	/* The rest is private. */
	struct buf segments; /* struct segment, as they were at the last listing */
	uint64_t listed_end;
	struct segment_file file;
	size_t open_number; /* of the segment that is in file, counted from 1 */
};
/* It can then be used again, also for another log. */
void log_reader_free(struct log_reader *r);

/* Find the frame that holds a position, or else the nearest after it or before it. Each returns 1,
 * or 0 if there is none. */
int log_reader_at_or_after(struct log_reader *r, uint64_t position);
int log_reader_at_or_before(struct log_reader *r, uint64_t position);
