#include "padi/terminal/screen_save.h"

#include <errno.h>
#include <malloc.h>

#include "padi/base/settings.h"
#include "padi/base/warning.h"
#include "padi/db/record_store.h"
#include "padi/db/screen_file.h"
#include "proto/lib/clock.h"

enum { QUIET_MS = 3000, ROUND_MS = 3000, OVERDUE_MS = 60000 };
/* Screens are copied only when their batch begins, which bounds the memory that they take. */
enum { BATCH_FILES = 32, BATCH_BYTES = 8 * MIB };

struct saving {
	TAILQ_ENTRY(saving) entry;
	char id[ID_SIZE];
	bool is_last; /* the terminal has ended, or is about to */
	job_done *done;
	void *context;
};

static const char *machine;
static struct timer round_timer, batch_timer;
static bool in_round;

static TAILQ_HEAD(, saving) queue = TAILQ_HEAD_INITIALIZER(queue);
/* The disk's thread has it while count is not 0. */
static struct {
	struct saving *savings[BATCH_FILES];
	struct screen_file_write writes[BATCH_FILES];
	size_t count;
} batch;

static bool is_wanted(void)
{
	return settings_get(CONFIG_HISTORY_SAVE)->on;
}

static struct saving *saving_new(const struct terminal *t, bool is_last, job_done *done,
                                 void *context)
{
	struct saving *s = xcalloc(1, sizeof *s);

	*s = (struct saving){ .is_last = is_last, .done = done, .context = context };
	id_copy(s->id, t->record.id);
	return s;
}

/* It gets its turn in a later round. */
static void mark_unsaved(struct terminal *t)
{
	if (!t->history.unsaved_ms)
		t->history.unsaved_ms = clock_now_ms();
	if (!in_round)
		timer_ensure(&round_timer, ROUND_MS);
}

static void conclude(void *context, const struct error *err)
{
	AUTO(freep) struct saving *s = context;
	struct terminal *t = terminal_find(s->id);

	if (t)
		t->history.failed_ms = err ? clock_now_ms() : 0;
	if (t && err) {
		warning_set(WARNING_SCREENS,
		            "%s. The screen waits in memory, and padi tries again by itself",
		            err->message);
		mark_unsaved(t);
	}
	s->done(s->context, err);
}

void history_update_warning(void)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->history.failed_ms && t->store)
			return;
	warning_clear(WARNING_SCREENS);
}

static int write_batch(void *context UNUSED, struct error *err UNUSED)
{
	screen_file_write_all(machine, batch.writes, batch.count);
	return 0;
}

static void on_batch_written(void *context UNUSED, const struct error *unused UNUSED)
{
	for (size_t i = 0; i < batch.count; i++) {
		struct screen_file_write *w = &batch.writes[i];
		struct terminal *t = terminal_find(batch.savings[i]->id);
		struct error err;

		if (t)
			t->history.written_offset = w->rc < 0 ? 0 : w->archive.screen.offset;
		if (w->rc < 0)
			error_set(&err, ERR_SYSTEM, "cannot write %s: %s", w->path,
			          strerror(-w->rc));
		screen_file_free(&w->archive);
		free(w->path);
		conclude(batch.savings[i], w->rc < 0 ? &err : NULL);
	}
	batch.count = 0;
	timer_start(&batch_timer, 0);
}

/* Returns how many bytes it has added to the batch. */
static size_t add_to_batch(struct saving *s)
{
	const struct terminal *t = terminal_find(s->id);
	struct screen_file copy = { 0 };
	struct error err;

	if (!t || t->screen_is_final) {
		conclude(s, NULL);
		return 0;
	}
	if (!s->is_last && !is_wanted() && t->record.life.state == LIFE_ACTIVE) {
		disk_remove(screen_file_path(machine, s->id), conclude, s);
		return 0;
	}
	int rc = t->store ? screen_file_from_store(t->store, is_wanted(), &copy) : -ESRCH;
	if (rc < 0) {
		screen_file_free(&copy);
		error_set(&err, ERR_DAMAGED, "cannot read the screen of terminal %.8s: %s", s->id,
		          strerror(-rc));
		conclude(s, &err);
		return 0;
	}
	batch.savings[batch.count] = s;
	batch.writes[batch.count++] =
	        (struct screen_file_write){ screen_file_path(machine, s->id), copy, 0 };
	return copy.screen.image.len + copy.screen.history.len + copy.output.len;
}

static void begin_batch(void *context UNUSED)
{
	if (batch.count)
		return;
	for (size_t bytes = 0;
	     !TAILQ_EMPTY(&queue) && batch.count < BATCH_FILES && bytes < BATCH_BYTES;) {
		struct saving *s = TAILQ_FIRST(&queue);

		TAILQ_REMOVE(&queue, s, entry);
		bytes += add_to_batch(s);
	}
	if (batch.count)
		disk_run(write_batch, on_batch_written, NULL);
}

static void enqueue(void *context)
{
	TAILQ_INSERT_TAIL(&queue, (struct saving *)context, entry);
	timer_start(&batch_timer, 0);
}

void history_save(const struct terminal *t, job_done *done, void *context)
{
	settings_refresh(enqueue, saving_new(t, true, done, context));
}

void history_save_running(const struct terminal *t, job_done *done, void *context)
{
	settings_refresh(enqueue, saving_new(t, false, done, context));
}

bool history_is_saved(const struct terminal *t)
{
	return t->store && t->history.written_offset &&
	       t->history.written_offset == t->store->ring.head;
}

static void on_routine_saved(void *context UNUSED, const struct error *err)
{
	in_round = !err;
	timer_start(&round_timer, err ? ROUND_MS : 0);
}

static bool is_due(const struct terminal *t)
{
	int64_t now_ms = clock_now_ms();

	return now_ms - t->store->ring.last_monotonic_ms >= QUIET_MS ||
	       now_ms - t->history.unsaved_ms >= OVERDUE_MS;
}

/* One at a time, as each takes a copy of a whole history. Those that have failed go last. */
static void save_next(void *context UNUSED)
{
	struct terminal *each, *t = NULL;
	bool more = false;

	TAILQ_FOREACH(each, &terminals, entry) {
		if (each->record.life.state != LIFE_ACTIVE || !each->store)
			each->history.unsaved_ms = 0;
		if (!each->history.unsaved_ms)
			continue;
		more = true;
		if (!each->hangup && is_due(each) &&
		    (!t || each->history.failed_ms < t->history.failed_ms))
			t = each;
	}
	if (!t) {
		in_round = false;
		malloc_trim(0);
		if (more)
			timer_start(&round_timer, ROUND_MS);
		return;
	}
	t->history.offset = t->observed.offset;
	t->history.unsaved_ms = 0;
	record_store_save(&t->record, NULL, NULL);
	enqueue(saving_new(t, false, on_routine_saved, NULL));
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

void history_notice(struct terminal *t)
{
	if (t->record.life.state == LIFE_ACTIVE && t->history.offset != t->observed.offset)
		mark_unsaved(t);
}

void history_save_again(struct terminal *t)
{
	t->history.written_offset = 0;
	mark_unsaved(t);
}

void history_init(const char *machine_folder)
{
	machine = machine_folder;
	timer_init(&round_timer, on_round, NULL);
	timer_init(&batch_timer, begin_batch, NULL);
}
