/* source.h: all that is kept of one terminal: its log, and its store or else its saved screen. The
 * last two hold the newest part, which overlaps the log or follows it. Every reader of old output
 * goes through a source, by output.h for bytes and history.h for lines.
 *
 * A source refers to nothing that the event loop changes, so it can be passed to another thread.
 * Once it is loaded, several threads can read it at once. */
#pragma once
#include <errno.h>

#include "padi/base/job.h"
#include "padi/base/store_ref.h"
#include "padi/db/screen_file.h"
#include "padi/log/log.h"

/* The failure of a read that needs the disk, from a source that has not been loaded. */
enum { SOURCE_NOT_LOADED = -EINPROGRESS };
/* How many offsets are left out for the output that a cut may have cost. */
#define SOURCE_CUT_OFFSETS (UINT64_C(1) << 32)

struct log_source {
	struct log *log;
	struct store_ref *store; /* NULL if the terminal has none */
	unsigned cols, rows;     /* from its record, like the next two */
	uint64_t recorded_offset;
	bool has_unseen_end; /* its process went without kaval seeing it, as at a reboot */

	bool is_loaded;
	/* The rest is set by loading, and only if there is no store. */
	struct screen_file saved;
	struct error screen_error; /* why there is no screen, if it has a kind */
	uint64_t end;              /* of the output */
	/* The terminal's end was not seen, and its last output may be missing. If the saved screen
	 * was older than the log, or is missing, a blank one stands in for it. */
	bool is_cut, is_blank;
};
void log_source_free(struct log_source *source);
/* Of a source that has not been loaded. */
struct log_source log_source_dup(const struct log_source *source);

/* Read the saved screen, if it is needed. This blocks, and so may all reads after it. */
int log_source_load(struct log_source *source, struct error *err);
/* The same, but it also fails if there is no screen, with the kinds of screen_file_read. */
int log_source_load_screen(struct log_source *source, struct error *err);
/* Load a source that has no store, with a copy of a saved screen. That may be empty. */
void log_source_load_from(struct log_source *source, const struct screen_file *saved);

/* Run a job that reads a source. Only a few run at once. */
void log_source_run(job_work *work, job_done *done, void *context);
/* Fills *err from a failure to read a source or render its screen, and returns -1. source may be
 * NULL if only a store was read. */
int log_source_explain(const struct log_source *source, int rc, struct error *err);
