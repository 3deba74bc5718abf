#include "padi/log/source.h"

#include "padi/base/job_queue.h"

enum { READING_THREADS = 4 };

void log_source_free(struct log_source *source)
{
	log_drop(source->log);
	store_ref_drop(source->store);
	screen_file_free(&source->saved);
	*source = (struct log_source){ 0 };
}

struct log_source log_source_dup(const struct log_source *source)
{
	struct log_source copy = *source;

	copy.log = log_get(log_id(source->log));
	copy.store = store_ref_dup(source->store);
	return copy;
}

void log_source_run(job_work *work, job_done *done, void *context)
{
	static struct job_queue reads = { .limit = READING_THREADS };

	job_queue_run(&reads, work, done, context);
}

int log_source_explain(const struct log_source *source, int rc, struct error *err)
{
	if (rc == -EAGAIN)
		return FAIL(err, ERR_BUSY,
		            "the screen changes faster than it can be read; try again");
	if (rc == -EPROTO)
		return FAIL(err, ERR_DAMAGED,
		            "the screen was written by another build; run `kolu upgrade`");
	if (rc == -EBADMSG || !source)
		return FAIL(err, ERR_DAMAGED, "the screen store is damaged");
	AUTO(freep) char *folder = segment_folder(log_id(source->log));

	return FAIL(err, ERR_UNREADABLE, "cannot read the log in %s: %s", folder, strerror(-rc));
}

/* The lines that were on the screen, or just above it, are missing. One number is left out for
 * them, which makes a gap. */
static void use_blank_screen(struct log_source *source, uint64_t logged_lines)
{
	struct store_copy *screen = &source->saved.screen;

	screen_make_blank(&screen->image, source->cols, source->rows);
	screen->history.len = 0;
	screen->first_line = screen->end_line = logged_lines + 1;
	source->screen_error.kind = ERR_NONE;
	source->is_blank = true;
}

static void join_lines(struct log_source *source, const struct log_state *log)
{
	struct store_copy *screen = &source->saved.screen;
	uint64_t logged = log->end[LOG_LINES];
	bool is_missing = !screen->image.len && (!source->screen_error.kind ||
	                                         source->screen_error.kind == ERR_NO_SCREEN);
	bool is_older = screen->image.len && screen->offset <= log->lines_offset &&
	                screen->end_line < logged;

	if (is_older || (is_missing && logged))
		use_blank_screen(source, logged);
	uint64_t cleared = MIN(log->cleared, screen->end_line);
	uint64_t oldest = MAX(screen->first_line, cleared);

	screen->bounds = (struct history_bounds){ .cleared = cleared,
		                                  .oldest = oldest,
		                                  .screen = screen->end_line };
}

/* How much output a cut has cost is unknown, and clients may have seen offsets of it. So more
 * offsets are left out than it can have had, which also makes a gap. */
static void join_output(struct log_source *source, const struct log_state *log)
{
	uint64_t logged = log->end[LOG_OUTPUT], saved = source->saved.screen.offset;

	if (source->has_unseen_end)
		source->is_cut = log->is_mid_output || saved < logged;
	else /* a log that had stopped lacks its last frame, but the screen has the output */
		source->is_cut =
		        log->is_mid_output && !(source->saved.output.len && saved > logged);
	source->end = MAX(MAX(logged, saved), source->recorded_offset) +
	              (source->is_cut ? SOURCE_CUT_OFFSETS : 0);
}

/* A log that cannot be read fails only the reads that need it. */
static void join(struct log_source *source)
{
	struct log_state log;

	log_read_state(source->log, &log);
	join_output(source, &log);
	join_lines(source, &log);
}

int log_source_load(struct log_source *source, struct error *err)
{
	AUTO(freep) char *path = screen_file_path(log_id(source->log));

	source->is_loaded = true;
	if (source->store)
		return 0;
	if (screen_file_read(path, &source->saved, &source->screen_error) < 0 &&
	    source->screen_error.kind == ERR_SYSTEM) {
		*err = source->screen_error;
		return -1;
	}
	join(source);
	return 0;
}

int log_source_load_screen(struct log_source *source, struct error *err)
{
	if (log_source_load(source, err) < 0)
		return -1;
	*err = source->screen_error;
	return err->kind ? -1 : 0;
}

void log_source_load_from(struct log_source *source, const struct screen_file *saved)
{
	struct store_copy *screen = &source->saved.screen;

	*screen = saved->screen;
	screen->image = screen->history = (struct buf){ 0 };
	buf_add(&screen->image, saved->screen.image.ptr, saved->screen.image.len);
	buf_add(&screen->history, saved->screen.history.ptr, saved->screen.history.len);
	buf_add(&source->saved.output, saved->output.ptr, saved->output.len);
	source->is_loaded = true;
	join(source);
}
