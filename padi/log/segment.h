/* segment.h: one file of a log, with about a megabyte of one stream's frames. Frames are only ever
 * appended, and old output is dropped a segment at a time. The files of a terminal are
 *
 *   log/ID/output-START.v1.zst, log/ID/lines-START.v1.zst
 *
 * where START is the first position, in 20 digits, and 1 is the format's version. A file with
 * another name is left alone. Calls block, and fail with a negative errno. */
#pragma once
#include "padi/log/frame.h"

struct segment {
	uint64_t start;
	uint64_t size;            /* up to the end of its last frame; a torn tail may follow */
	int64_t written_ms;       /* since the epoch */
	bool is_named, is_synced; /* its name, and its content, are known to be on the disk */
};

/* The caller frees these. An id of "" gives the folder of all logs. */
char *segment_folder(const char *id);
char *segment_path(const char *id, enum log_stream stream, uint64_t start);
bool segment_parse_name(const char *name, enum log_stream *stream_out, uint64_t *start_out);

struct frame_place {
	struct frame_head head;
	uint64_t at;
};

/* An open segment and its index. Zero-initialised is closed. */
struct segment_file {
	struct frame_place *frames; /* those with a sound head, in order of position */
	size_t count;
	/* The rest is private. */
	bool is_open;
	int fd;
	struct buf window; /* a copy of the file from window_at on */
	uint64_t window_at;
	ZSTD_DCtx *zstd;
};

/* Closes the one that was open. A file that is gone has no frames. Damage costs only the frames
 * that it touches. */
int segment_open(struct segment_file *file, const char *id, enum log_stream stream,
                 const struct segment *segment);
void segment_close(struct segment_file *file);
/* Returns 1, or 0 if that frame is damaged. */
int segment_read(struct segment_file *file, size_t index, struct frame *out);

/* Cut off whatever the file has past the segment's size. */
int segment_cut(const char *id, enum log_stream stream, const struct segment *segment);
/* Append a frame, as frame_encode made it. A segment without frames is created. One that reaches
 * segment_max starts on its way to the disk, so that no sync has a whole flood to wait for. */
int segment_append(const char *id, enum log_stream stream, const struct segment *segment,
                   struct buf *stored, uint64_t segment_max);
/* Wait until the names of a log's files are on the disk. */
int segment_sync_folders(const char *id);
