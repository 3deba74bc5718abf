/* log.h: a terminal's log: all its output and history, on disk.
 *
 * kaval writes no file, so padi copies from the screen store and tells kaval how far it has got. A
 * log has two streams (frame.h), each in a series of files (segment.h). Positions carry on through
 * restarts and wakes. Where something is missing, the positions of the frames do not join up: that
 * is a *gap*, and every reader reports it.
 *
 *   writer.h   copies a store or a saved screen to the log, within budget.h
 *   reader.h   reads one stream's frames
 *   source.h   joins the log to the store or the saved screen, for output.h and history.h
 *
 * This file keeps the list of each log's segments. Except for the first three, calls block, and
 * fail with a negative errno. Only the writer's thread may change a log. */
#pragma once
#include "padi/log/segment.h"
#include "proto/lib/strv.h"

struct log;

/* There is one for each id, whether it has files or not. These are quick, on any thread. */
struct log *log_get(const char *id);
/* Harmless on NULL. */
void log_drop(struct log *log);
const char *log_id(const struct log *log);

struct log_state {
	uint64_t end[LOG_STREAMS];
	uint64_t cleared;      /* as in struct history_bounds, if the log goes back that far */
	uint64_t lines_offset; /* the terminal's output when the last lines were copied */
	bool is_mid_output;    /* it has output, which does not end at rest */
};

/* The first call reads the ends of the files. A torn tail counts from the last whole frame. */
int log_read_state(struct log *log, struct log_state *out);
/* Append a stream's struct segment, oldest first. state may be NULL. */
int log_list_segments(struct log *log, enum log_stream stream, struct buf *out,
                      struct log_state *state);
/* Wait until all that has been appended is on the disk. */
int log_sync(struct log *log);

/* Notice if someone else has deleted or shortened the files that frames are appended to. */
void log_check_files(struct log *log);
/* Append a frame, as frame_encode made it. A segment that has segment_max bytes is not added to. */
int log_append(struct log *log, enum log_stream stream, struct buf *stored, uint64_t segment_max);
int log_remove_oldest(struct log *log, enum log_stream stream);
int log_remove_stream(struct log *log, enum log_stream stream);
/* Also removes files of other versions, and the folder. */
int log_remove(struct log *log);

/* Append the ids that have a folder. */
int logs_list_ids(struct strv *ids);
/* What the files of a segment, a log, and all logs that have been listed take on the disk. */
uint64_t log_segment_bytes(const struct segment *segment);
uint64_t log_bytes(const struct log *log);
uint64_t logs_bytes(void);
