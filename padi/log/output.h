/* output.h: read a terminal's raw output from a source, by offset. */
#pragma once
#include "padi/log/source.h"

/* Bytes without a gap. Zero-initialised is empty. */
struct output_piece {
	uint64_t offset; /* of the first. If that is past the offset asked for, there is a gap */
	struct buf data;
	struct buf marks; /* their struct store_time_mark, if those are known */
	uint64_t end;     /* of all the output so far */
};
void output_piece_free(struct output_piece *piece);

/* Read about max bytes. The piece is empty at the end of the output, and may be after a gap. Fails
 * as log_source_explain says, or with SOURCE_NOT_LOADED. */
int output_read(const struct log_source *source, uint64_t from, size_t max,
                struct output_piece *out);
