/* frame.h: the unit in which a log is written, compressed and checked. This is a stored format, in
 * the machine's byte order:
 *
 *   struct frame_head
 *   struct frame_time_mark, any number
 *   one zstd frame with a checksum, unless the content is empty
 *
 * To zstd, the first two parts are a "skippable frame", so `zstdcat` prints a file's content.
 * Nothing that is read is trusted. */
#pragma once
#include <zstd.h>

#include "proto/lib/buf.h"
#include "proto/store/layout.h"

/* A log has two streams, each a series of frames. */
enum log_stream {
	LOG_OUTPUT, /* the program's bytes; a position is an output offset */
	LOG_LINES,  /* history, as rows (proto/screen/row.h); a position is a line's number */
	LOG_STREAMS,
};

enum {
	FRAME_MAGIC = ZSTD_MAGIC_SKIPPABLE_START + 11,
	FRAME_BYTES = 256 * KIB, /* the content of a full frame. One of lines ends with a line */
	FRAME_CONTENT_MAX = STORE_LIVE_BLOCKS * STORE_BLOCK_SIZE,
};

enum frame_flag {
	/* No further output was expected for now. A stream of output that ends with any other frame
	 * was cut short. */
	FRAME_AT_REST = 1 << 0,
	FRAME_AFTER_CLEAR = 1 << 1, /* the program erased the lines before this frame */
};

struct frame_head {
	uint32_t magic;
	uint32_t skipped_len; /* of the rest of this head, and the time marks */
	uint64_t start, end;  /* it holds the positions [start, end) */
	uint64_t offset;      /* of the terminal's output when the content was copied */
	int64_t epoch_ms;     /* of its first time mark; without one, of its writing */
	uint32_t content_len, compressed_len;
	uint32_t flags, marks_hash;
	uint64_t hash; /* of the fields above, and the head's place in its file */
};
static_assert(sizeof(struct frame_head) == 64, "a stored format");

/* A struct store_time_mark, relative to the head's start and epoch_ms. */
struct frame_time_mark {
	uint32_t offset;
	int32_t ms;
	uint16_t cols, rows;
};
static_assert(sizeof(struct frame_time_mark) == 12, "a stored format");

/* Zero-initialised is empty. */
struct frame {
	struct frame_head head;
	struct buf content;
	struct buf marks; /* struct store_time_mark */
};
void frame_free(struct frame *f);

/* Replace *out with the stored form. Of the head, the caller sets start, end, offset and flags. */
int frame_encode(ZSTD_CCtx *zstd, struct frame *f, struct buf *out);
/* Complete the stored form, once its place in the file is known. */
void frame_seal(struct buf *stored, uint64_t at);

/* Whether a head that was read from that place in its file is sound. */
bool frame_head_is_valid(const struct frame_head *head, enum log_stream stream, uint64_t at);
/* The length of the whole stored form. */
size_t frame_size(const struct frame_head *head);
/* Decode what follows a valid head. Returns false if that is damaged. */
bool frame_decode(ZSTD_DCtx *zstd, const struct frame_head *head, struct bytes rest,
                  struct frame *out);
