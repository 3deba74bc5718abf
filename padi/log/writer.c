#include "padi/log/writer.h"

#include "padi/base/job_thread.h"
#include "proto/screen/row.h"

/* The most rows that log_copy_saved leaves out. They are drawn again, from a few times as much
 * text. */
enum { UNSETTLED_SAVED_BYTES = 384 * KIB };

static struct job_thread thread;

/* These belong to the thread. */
static ZSTD_CCtx *zstd;
static struct frame frame;
static struct buf stored;
static struct store_copy lines;

void log_writer_start(void)
{
	job_thread_start(&thread);
}

void log_writer_run(job_work *work, job_done *done, void *context)
{
	job_thread_run(&thread, work, done, context);
}

void log_writer_stop(void)
{
	job_thread_stop(&thread);
}

void log_writer_trim(void)
{
	ZSTD_freeCCtx(zstd);
	zstd = NULL;
	frame_free(&frame);
	buf_free(&stored);
	store_copy_free(&lines);
}

static int append(struct log *log, enum log_stream stream, struct frame *f,
                  const struct log_budget *budget)
{
	if (!zstd && !(zstd = ZSTD_createCCtx()))
		return -ENOMEM;
	int rc = frame_encode(zstd, f, &stored);

	if (rc == 0)
		rc = budget_make_room(budget, log, stored.len);
	if (rc == LOG_TOO_LARGE) /* it becomes a gap */
		return 0;
	return rc < 0 ? rc : log_append(log, stream, &stored, budget_segment_max(budget));
}

/* A small budget needs small frames, as a segment holds at least one. */
static size_t frame_bytes(const struct log_budget *budget)
{
	return MIN(FRAME_BYTES, 2 * budget_segment_max(budget));
}

static int copy_output(struct log *log, const struct store *store, const struct log_copy *how,
                       const struct log_state *state)
{
	uint64_t from = state->end[LOG_OUTPUT], head = store->ring.head;
	size_t full = frame_bytes(&how->budget);
	bool owes_rest = how->amount == COPY_AT_REST && state->is_mid_output;
	int rc = 0;

	while (rc == 0 && (owes_rest || from + (how->amount ? 1 : full) <= head)) {
		frame.content.len = frame.marks.len = 0;
		if (from < head)
			from = store_read_output(store, from, MIN(full, head - from),
			                         &frame.content);
		uint64_t end = from + frame.content.len;
		bool is_at_rest = how->amount == COPY_AT_REST && end >= head;

		frame.head = (struct frame_head){ .start = from,
			                          .end = end,
			                          .offset = end,
			                          .flags = is_at_rest ? FRAME_AT_REST : 0 };
		if (from < end)
			store_read_time_marks(store, from, end, &frame.marks);
		rc = append(log, LOG_OUTPUT, &frame, &how->budget);
		owes_rest &= !is_at_rest;
		from = end;
	}
	return rc;
}

static int append_lines(struct log *log, struct frame_head head, struct bytes rows,
                        const struct log_budget *budget)
{
	struct frame borrowed = { head, .content = { (uint8_t *)rows.ptr, rows.len, rows.len } };

	return append(log, LOG_LINES, &borrowed, budget);
}

/* Erased lines leave the disk too. An empty frame says that they were not lost. */
static int start_after_clear(struct log *log, const struct log_budget *budget)
{
	uint64_t line = lines.bounds.cleared;
	struct frame_head head = {
		.start = line, .end = line, .offset = lines.offset, .flags = FRAME_AFTER_CLEAR
	};
	int rc = log_remove_stream(log, LOG_LINES);

	return rc < 0 ? rc : append_lines(log, head, bytes_of(""), budget);
}

static int copy_lines(struct log *log, const struct store *store, const struct log_copy *how,
                      const struct log_state *state)
{
	struct line_query query = { .from = state->end[LOG_LINES], .skips_rows = true };
	int rc = store_read_lines(store, query, &lines);

	if (rc < 0)
		return rc;
	/* A build without the log has woken the terminal, and numbered its lines from 0 again.
	 * Any other wake has the backlog start at its first line. */
	if (lines.bounds.screen < query.from && !store->backlog.line) {
		rc = log_remove_stream(log, LOG_LINES);
		query.from = 0;
	}
	query.to = lines.bounds.settled;
	query.count = UINT64_MAX;
	query.max_bytes = frame_bytes(&how->budget);
	for (uint64_t cleared = state->cleared; rc == 0;) {
		if ((rc = store_read_lines(store, query, &lines)) < 0)
			break;
		if (lines.bounds.cleared >= query.from && lines.bounds.cleared > cleared) {
			if (how->ignores_clear)
				break;
			cleared = lines.bounds.cleared;
			rc = start_after_clear(log, &how->budget);
		}
		/* A full frame can be short of max_bytes, by the start of the line after it. */
		bool is_full = lines.end_line < query.to || lines.history.len >= query.max_bytes;

		if (rc < 0 || lines.first_line == lines.end_line ||
		    (how->amount < COPY_ALL && !is_full))
			break;
		struct frame_head head = { .start = lines.first_line,
			                   .end = lines.end_line,
			                   .offset = lines.offset };

		rc = append_lines(log, head, buf_bytes(&lines.history), &how->budget);
		query.from = lines.end_line;
	}
	return rc;
}

int log_copy_store(struct log *log, const struct store *store, const struct log_copy *how)
{
	struct log_state state;

	log_check_files(log);
	int rc = log_read_state(log, &state);

	if (rc == 0)
		rc = copy_output(log, store, how, &state);
	return rc < 0 ? rc : copy_lines(log, store, how, &state);
}

static int copy_saved_output(struct log *log, const struct screen_file *saved, uint64_t from,
                             bool is_cut, const struct log_budget *budget)
{
	uint64_t end = saved->screen.offset, first = end - saved->output.len;

	from = MAX(from, first);
	if (from >= end)
		return 0;
	frame.head = (struct frame_head){
		.start = from, .end = end, .offset = end, .flags = is_cut ? 0 : FRAME_AT_REST
	};
	frame.content.len = frame.marks.len = 0;
	buf_add(&frame.content, saved->output.ptr + (from - first), end - from);
	return append(log, LOG_OUTPUT, &frame, budget);
}

/* Append the rows of a main screen up to the last that has anything, and end that one's line. */
static void add_screen_rows(struct bytes image, struct buf *rows)
{
	struct screen_head screen;
	struct row_head head;
	struct bytes row;

	if (screen_head_read(image, &screen) < 0 || (screen.modes & SCREEN_ALTERNATE))
		return;
	size_t used = rows->len;
	bool is_open = rows_first_lines(buf_bytes(rows), UINT64_MAX, NULL).len < rows->len;

	for (struct bytes rest = screen_visible_rows(image, &screen);
	     row_next(&rest, &head, &row);) {
		buf_add(rows, row.ptr, row.len);
		if (row.len > sizeof head) {
			used = rows->len;
			is_open = head.flags & ROW_WRAPPED;
		}
	}
	rows->len = used;
	if (is_open)
		buf_add(rows, &(struct row_head){ .size = sizeof head }, sizeof head);
}

static int copy_saved_lines(struct log *log, const struct store_copy *screen, uint64_t from,
                            bool is_cut, const struct log_budget *budget)
{
	AUTO(buf_free) struct buf all = { 0 };
	struct frame_head head = { .start = MAX(from, screen->first_line),
		                   .offset = screen->offset };
	int rc = 0;

	buf_add(&all, screen->history.ptr, screen->history.len);
	if (is_cut)
		add_screen_rows(buf_bytes(&screen->image), &all);
	struct bytes rest = rows_first_lines(buf_bytes(&all), UINT64_MAX, NULL);
	bool copies_all = all.len > screen->history.len;

	rest = bytes_skip(rest, rows_first_lines(rest, head.start - screen->first_line, NULL).len);
	for (head.end = head.start; rc == 0; head.start = head.end) {
		struct bytes rows = { rest.ptr, 0 };

		while (rest.len && rows.len < frame_bytes(budget) &&
		       (copies_all || head.end + STORE_UNSETTLED_LINES < screen->end_line ||
		        rest.len > UNSETTLED_SAVED_BYTES)) {
			size_t len = rows_first_lines(rest, 1, NULL).len;

			rows.len += len;
			rest = bytes_skip(rest, len);
			head.end++;
		}
		if (!rows.len)
			break;
		rc = append_lines(log, head, rows, budget);
	}
	return rc;
}

int log_copy_saved(struct log *log, const struct screen_file *saved, bool is_cut,
                   const struct log_budget *budget)
{
	const struct store_copy *screen = &saved->screen;
	struct log_state state;

	log_check_files(log);
	int rc = log_read_state(log, &state);

	if (rc < 0 || !screen->image.len)
		return rc;
	/* As in copy_lines: the screen is newer than the log's lines, yet has lower numbers. */
	if (screen->end_line < state.end[LOG_LINES] && screen->offset > state.lines_offset) {
		rc = log_remove_stream(log, LOG_LINES);
		state.end[LOG_LINES] = 0;
	}
	if (rc == 0)
		rc = copy_saved_output(log, saved, state.end[LOG_OUTPUT], is_cut, budget);
	return rc < 0 ? rc : copy_saved_lines(log, screen, state.end[LOG_LINES], is_cut, budget);
}
