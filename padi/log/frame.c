#include "padi/log/frame.h"

#include <errno.h>

#include "proto/lib/clock.h"
#include "proto/lib/hash.h"

enum {
	COMPRESSION_LEVEL = 1,
	SKIPPED_HEAD = sizeof(struct frame_head) - offsetof(struct frame_head, start),
};

void frame_free(struct frame *f)
{
	buf_free(&f->content);
	buf_free(&f->marks);
}

static uint64_t hash_head(const struct frame_head *head, uint64_t at)
{
	return hash_bytes((struct bytes){ (const void *)head, offsetof(struct frame_head, hash) }) ^
	       at;
}

static void encode_marks(struct frame *f, struct buf *out)
{
	const struct store_time_mark *marks = (const void *)f->marks.ptr;
	size_t count = f->marks.len / sizeof *marks, start = out->len;

	f->head.epoch_ms = count ? marks[0].epoch_ms : clock_epoch_ms();
	for (size_t i = 0; i < count; i++) {
		int64_t ms = marks[i].epoch_ms - f->head.epoch_ms;
		struct frame_time_mark stored = { (uint32_t)(marks[i].offset - f->head.start),
			                          (int32_t)MAX(MIN(ms, INT32_MAX), INT32_MIN),
			                          marks[i].cols, marks[i].rows };

		buf_add(out, &stored, sizeof stored);
	}
	f->head.marks_hash = (uint32_t)hash_bytes(bytes_skip(buf_bytes(out), start));
	f->head.skipped_len = (uint32_t)(SKIPPED_HEAD + out->len - start);
}

int frame_encode(ZSTD_CCtx *zstd, struct frame *f, struct buf *out)
{
	size_t bound = ZSTD_compressBound(f->content.len), len = 0;

	out->len = 0;
	buf_add(out, &f->head, sizeof f->head);
	encode_marks(f, out);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	if (f->content.len)
		len = ZSTD_compress2(zstd, buf_reserve(out, bound), bound, f->content.ptr,
		                     f->content.len);
	if (ZSTD_isError(len))
		return -ENOMEM;
	out->len += len;
	f->head.magic = FRAME_MAGIC;
	f->head.content_len = (uint32_t)f->content.len;
	f->head.compressed_len = (uint32_t)len;
	memcpy(out->ptr, &f->head, sizeof f->head);
	return 0;
}

void frame_seal(struct buf *stored, uint64_t at)
{
	struct frame_head *head = (void *)stored->ptr;

	head->hash = hash_head(head, at);
}

bool frame_head_is_valid(const struct frame_head *head, enum log_stream stream, uint64_t at)
{
	size_t marks_len = head->skipped_len - SKIPPED_HEAD;
	uint64_t positions = head->end - head->start;

	if (head->magic != FRAME_MAGIC || head->hash != hash_head(head, at))
		return false;
	return head->start <= head->end && head->end < INT64_MAX / 2 &&
	       head->epoch_ms > INT64_MIN / 2 && head->epoch_ms < INT64_MAX / 2 &&
	       marks_len <= STORE_TIME_MARKS * sizeof(struct frame_time_mark) &&
	       marks_len % sizeof(struct frame_time_mark) == 0 &&
	       head->content_len <= FRAME_CONTENT_MAX &&
	       head->compressed_len <= ZSTD_COMPRESSBOUND(FRAME_CONTENT_MAX) &&
	       (stream == LOG_OUTPUT ? positions == head->content_len
	                             : positions <= head->content_len);
}

size_t frame_size(const struct frame_head *head)
{
	return sizeof *head + head->skipped_len - SKIPPED_HEAD + head->compressed_len;
}

static bool decode_marks(const struct frame_head *head, struct bytes stored, struct buf *out)
{
	struct frame_time_mark mark;

	if ((uint32_t)hash_bytes(stored) != head->marks_hash)
		return false;
	for (uint32_t last = 0; stored.len; stored = bytes_skip(stored, sizeof mark)) {
		memcpy(&mark, stored.ptr, sizeof mark);
		if (mark.offset < last || mark.offset > head->content_len)
			return false;
		last = mark.offset;
		struct store_time_mark absolute = { head->start + mark.offset,
			                            head->epoch_ms + mark.ms, mark.cols, mark.rows,
			                            0 };

		buf_add(out, &absolute, sizeof absolute);
	}
	return true;
}

bool frame_decode(ZSTD_DCtx *zstd, const struct frame_head *head, struct bytes rest,
                  struct frame *out)
{
	size_t marks_len = head->skipped_len - SKIPPED_HEAD;

	out->head = *head;
	out->content.len = out->marks.len = 0;
	if (rest.len != marks_len + head->compressed_len ||
	    !decode_marks(head, (struct bytes){ rest.ptr, marks_len }, &out->marks))
		return false;
	out->content.len =
	        ZSTD_decompressDCtx(zstd, buf_reserve(&out->content, head->content_len),
	                            head->content_len, rest.ptr + marks_len, head->compressed_len);
	if (out->content.len == head->content_len)
		return true;
	out->content.len = 0;
	return false;
}
