#include "padi/terminal/screen_save.h"

#include <errno.h>
#include <malloc.h>

#include "padi/base/disk_warning.h"
#include "padi/base/settings.h"
#include "padi/db/record_store.h"
#include "padi/db/screen_file.h"
#include "padi/terminal/logging.h"
#include "padi/terminal/private.h"
#include "proto/lib/clock.h"

enum { QUIET_MS = 3000, ROUND_MS = 2000, OVERDUE_MS = 8000 };
/* Screens are copied only when their batch begins, which bounds the memory that they take. */
enum { BATCH_FILES = 32, BATCH_BYTES = 8 * MIB };

struct save_request {
	TAILQ_ENTRY(save_request) entry;
	char id[ID_SIZE];
	bool is_last;                 /* the terminal has ended, or is about to */
	bool is_at_rest;              /* no more output is expected for now */
	uint64_t logged[LOG_STREAMS]; /* how far its log is on the disk */
	job_done *done;
	void *context;
};

struct save_state {
	uint64_t offset;         /* of the output when the last routine save began */
	uint64_t written_offset; /* of the screen that this padi last wrote at rest; else 0 */
	bool is_written;         /* this padi has written a screen, */
	uint64_t written_line;   /* whose first line had this number */
	int64_t unsaved_ms;      /* since when there has been output that is not saved; else 0 */
	int64_t failed_ms;       /* when the last save failed; 0 if it worked */
	bool is_final;
};

static struct save_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct save_state),
		                                 .is_per_process = true };

	return terminal_data(t, &key);
}

static loop_fn on_round, begin_batch;
static struct timer round_timer = { .fn = on_round }, batch_timer = { .fn = begin_batch };
static bool in_round;

static TAILQ_HEAD(, save_request) queue = TAILQ_HEAD_INITIALIZER(queue);
/* While count is not 0, this belongs to the disk's thread. */
static struct {
	struct save_request *requests[BATCH_FILES];
	struct screen_file_write writes[BATCH_FILES];
	size_t count;
} batch;

static struct save_request *request_new(const struct terminal *t, bool is_last, job_done *done,
                                        void *context)
{
	struct save_request *s = xcalloc(1, sizeof *s);

	*s = (struct save_request){
		.is_last = is_last, .is_at_rest = true, .done = done, .context = context
	};
	id_copy(s->id, t->record.id);
	return s;
}

/* A later round saves it. */
static void mark_unsaved(struct terminal *t)
{
	if (!state_of(t)->unsaved_ms)
		state_of(t)->unsaved_ms = clock_now_ms();
	if (!in_round)
		timer_ensure(&round_timer, ROUND_MS);
}

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct save_request *s = context;
	struct terminal *t = terminal_find(s->id);

	if (t)
		state_of(t)->failed_ms = err ? clock_now_ms() : 0;
	if (t && err) {
		disk_warning_set(WARNING_SCREENS,
		                 "%s. The screen waits in memory, and padi tries again by itself",
		                 err->message);
		mark_unsaved(t);
	}
	s->done(s->context, err);
}

void screen_save_update_warning(void)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (state_of(t)->failed_ms && terminal_store(t))
			return;
	disk_warning_clear(WARNING_SCREENS);
}

static int write_batch(void *context UNUSED, struct error *err UNUSED)
{
	screen_file_write_all(batch.writes, batch.count);
	return 0;
}

static void note_written(struct terminal *t, const struct save_request *s,
                         const struct screen_file_write *w)
{
	struct save_state *state = state_of(t);

	state->written_offset = w->rc == 0 && s->is_at_rest ? w->saved.screen.offset : 0;
	if (w->rc == 0) {
		state->is_written = true;
		state->written_line = w->saved.screen.end_line;
	}
	if (!s->is_at_rest) /* the log must come to rest, even if no more output comes */
		mark_unsaved(t);
}

static void on_batch_written(void *context UNUSED, const struct error *unused UNUSED)
{
	for (size_t i = 0; i < batch.count; i++) {
		struct screen_file_write *w = &batch.writes[i];
		struct terminal *t = terminal_find(batch.requests[i]->id);
		struct error err;

		if (t)
			note_written(t, batch.requests[i], w);
		if (w->rc < 0)
			error_set(&err, ERR_SYSTEM, "cannot write %s: %s", w->path,
			          strerror(-w->rc));
		screen_file_free(&w->saved);
		free(w->path);
		finish(batch.requests[i], w->rc < 0 ? &err : NULL);
	}
	batch.count = 0;
	timer_start(&batch_timer, 0);
}

/* A program that was flooding at its hang-up has scrolled its final screen into the log. */
static bool keeps_final_screen(const struct terminal *t, const struct save_request *s)
{
	const struct save_state *state = state_of(t);

	return state->is_final &&
	       !(state->is_written && s->logged[LOG_LINES] > state->written_line);
}

/* Returns how many bytes it has added to the batch. */
static size_t add_to_batch(struct save_request *s)
{
	const struct terminal *t = terminal_find(s->id);
	struct screen_file copy = { 0 };
	struct error err;

	if (!t || keeps_final_screen(t, s)) {
		finish(s, NULL);
		return 0;
	}
	if (!s->is_last && !logging_is_on() && terminal_is_active(t)) {
		disk_remove(screen_file_path(s->id), finish, s);
		return 0;
	}
	const struct store *store = terminal_store(t);
	if (!logging_is_on())
		s->logged[LOG_LINES] = s->logged[LOG_OUTPUT] = UINT64_MAX;
	int rc = store ? screen_file_from_store(store, s->logged[LOG_LINES], s->logged[LOG_OUTPUT],
	                                        &copy)
	               : -ESRCH;
	if (rc < 0) {
		screen_file_free(&copy);
		error_set(&err, ERR_DAMAGED, "cannot read the screen of terminal %.8s: %s", s->id,
		          strerror(-rc));
		finish(s, &err);
		return 0;
	}
	batch.requests[batch.count] = s;
	batch.writes[batch.count++] =
	        (struct screen_file_write){ screen_file_path(s->id), copy, 0 };
	return copy.screen.image.len + copy.screen.history.len + copy.output.len;
}

static void begin_batch(void *context UNUSED)
{
	if (batch.count)
		return;
	for (size_t bytes = 0;
	     !TAILQ_EMPTY(&queue) && batch.count < BATCH_FILES && bytes < BATCH_BYTES;) {
		struct save_request *s = TAILQ_FIRST(&queue);

		TAILQ_REMOVE(&queue, s, entry);
		bytes += add_to_batch(s);
	}
	if (batch.count)
		disk_run(write_batch, on_batch_written, NULL);
}

static void enqueue(void *context, const uint64_t logged[static LOG_STREAMS])
{
	struct save_request *s = context;

	memcpy(s->logged, logged, sizeof s->logged);
	TAILQ_INSERT_TAIL(&queue, s, entry);
	timer_start(&batch_timer, 0);
}

/* The file leaves out what the log has, so that must be on the disk first. */
static void flush_log(void *context)
{
	struct save_request *s = context;
	struct terminal *t = terminal_find(s->id);

	if (t)
		logging_flush(t, s->is_at_rest, enqueue, s);
	else
		enqueue(s, (uint64_t[LOG_STREAMS]){ 0 });
}

void screen_save_last(const struct terminal *t, job_done *done, void *context)
{
	settings_refresh(flush_log, request_new(t, true, done, context));
}

void screen_save_running(const struct terminal *t, job_done *done, void *context)
{
	settings_refresh(flush_log, request_new(t, false, done, context));
}

bool screen_save_is_current(const struct terminal *t)
{
	return terminal_store(t) && state_of(t)->written_offset &&
	       state_of(t)->written_offset == terminal_store(t)->ring.head;
}

static void on_routine_saved(void *context UNUSED, const struct error *err)
{
	in_round = !err;
	timer_start(&round_timer, err ? ROUND_MS : 0);
}

static bool is_quiet(const struct terminal *t)
{
	return clock_now_ms() - terminal_store(t)->ring.last_monotonic_ms >= QUIET_MS;
}

static bool is_due(const struct terminal *t)
{
	return is_quiet(t) || clock_now_ms() - state_of(t)->unsaved_ms >= OVERDUE_MS;
}

/* Those that have failed go last, and otherwise the longest unsaved goes first. */
static bool goes_before(const struct save_state *a, const struct save_state *b)
{
	return a->failed_ms != b->failed_ms ? a->failed_ms < b->failed_ms
	                                    : a->unsaved_ms < b->unsaved_ms;
}

/* One at a time, to leave the disk to others. */
static void save_next(void *context UNUSED)
{
	struct terminal *each, *t = NULL;
	bool more = false;

	TERMINAL_FOREACH(each) {
		if (!terminal_is_active(each) || !terminal_store(each))
			state_of(each)->unsaved_ms = 0;
		if (!state_of(each)->unsaved_ms)
			continue;
		more = true;
		if (!terminal_hangup(each) && is_due(each) &&
		    (!t || goes_before(state_of(each), state_of(t))))
			t = each;
	}
	if (!t) {
		in_round = false;
		malloc_trim(0);
		if (more)
			timer_start(&round_timer, ROUND_MS);
		return;
	}
	state_of(t)->offset = t->observed.offset;
	state_of(t)->unsaved_ms = 0;
	record_store_save(&t->record, NULL, NULL);
	struct save_request *s = request_new(t, false, on_routine_saved, NULL);

	s->is_at_rest = is_quiet(t);
	flush_log(s);
}

static void on_round(void *context UNUSED)
{
	if (in_round) {
		save_next(NULL);
		return;
	}
	in_round = true;
	settings_refresh(save_next, NULL);
}

void screen_save_note_output(struct terminal *t)
{
	if (terminal_is_active(t) && state_of(t)->offset != t->observed.offset)
		mark_unsaved(t);
}

void screen_save_again(struct terminal *t)
{
	state_of(t)->written_offset = 0;
	mark_unsaved(t);
}

void screen_save_set_final(struct terminal *t, bool is_final)
{
	state_of(t)->is_final = is_final;
}

bool screen_save_is_final(const struct terminal *t)
{
	return state_of(t)->is_final;
}

int64_t screen_save_failed_ms(const struct terminal *t)
{
	return state_of(t)->failed_ms;
}
