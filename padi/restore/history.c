#include "padi/restore/history.h"

#include <errno.h>
#include <malloc.h>

#include "padi/archive.h"
#include "padi/authored/ledger.h"
#include "padi/base/settings.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"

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
static struct watch round_timer, batch_timer;
static bool in_round;

static TAILQ_HEAD(, saving) queue = TAILQ_HEAD_INITIALIZER(queue);
/* The disk's thread has it while count is not 0. */
static struct {
	struct saving *savings[BATCH_FILES];
	struct archive_write writes[BATCH_FILES];
	size_t count;
} batch;

static bool is_wanted(void)
{
	return settings_get(CONFIG_HISTORY_SAVE)->on;
}

static struct saving *saving_new(const struct member *m, bool is_last, job_done *done,
                                 void *context)
{
	struct saving *s = xcalloc(1, sizeof *s);

	*s = (struct saving){ .is_last = is_last, .done = done, .context = context };
	id_copy(s->id, m->record.id);
	return s;
}

static void conclude(void *context, const struct error *err)
{
	AUTO(freep) struct saving *s = context;

	s->done(s->context, err);
}

static int write_batch(void *context UNUSED, struct error *err UNUSED)
{
	archive_write_all(machine, batch.writes, batch.count);
	return 0;
}

static void on_batch_written(void *context UNUSED, const struct error *unused UNUSED)
{
	for (size_t i = 0; i < batch.count; i++) {
		struct archive_write *w = &batch.writes[i];
		struct member *m = fleet_find(batch.savings[i]->id);
		struct error err;

		if (m)
			m->history.written_offset = w->rc < 0 ? 0 : w->archive.screen.offset;
		if (w->rc < 0)
			error_set(&err, "system", "cannot write %s: %s", w->path, strerror(-w->rc));
		archive_free(&w->archive);
		free(w->path);
		conclude(batch.savings[i], w->rc < 0 ? &err : NULL);
	}
	batch.count = 0;
	timer_start(&batch_timer, 0);
}

/* Returns how many bytes it has added to the batch. */
static size_t add_to_batch(struct saving *s)
{
	const struct member *m = fleet_find(s->id);
	struct archive copy = { 0 };
	struct error err;

	if (!m || m->screen_is_final) {
		conclude(s, NULL);
		return 0;
	}
	if (!s->is_last && !is_wanted() && m->record.life.state == LIFE_ACTIVE) {
		disk_remove(archive_path(machine, s->id), conclude, s);
		return 0;
	}
	int rc = m->store ? archive_from_store(m->store, is_wanted(), &copy) : -ESRCH;
	if (rc < 0) {
		archive_free(&copy);
		error_set(&err, "damaged", "cannot read the screen of terminal %.8s: %s", s->id,
		          strerror(-rc));
		conclude(s, &err);
		return 0;
	}
	batch.savings[batch.count] = s;
	batch.writes[batch.count++] =
	        (struct archive_write){ archive_path(machine, s->id), copy, 0 };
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

void history_save(const struct member *m, job_done *done, void *context)
{
	settings_refresh(enqueue, saving_new(m, true, done, context));
}

void history_save_running(const struct member *m, job_done *done, void *context)
{
	settings_refresh(enqueue, saving_new(m, false, done, context));
}

bool history_is_saved(const struct member *m)
{
	return m->store && m->history.written_offset &&
	       m->history.written_offset == m->store->ring.head;
}

static void on_routine_saved(void *context, const struct error *err)
{
	static bool complained;
	AUTO(freep) char *id = context;
	struct member *m = fleet_find(id);

	if (err && !complained)
		log_line("%s: %s", id, err->message);
	complained = err;
	if (err && m)
		m->history.offset = 0; /* so the next look tries again */
	timer_start(&round_timer, 0);
}

static bool is_due(const struct member *m)
{
	int64_t now_ms = clock_now_ms();

	return now_ms - m->store->ring.last_monotonic_ms >= QUIET_MS ||
	       now_ms - m->history.unsaved_ms >= OVERDUE_MS;
}

/* One at a time, as each takes a copy of a whole history. */
static void save_next(void *context UNUSED)
{
	struct member *m;
	bool more = false;

	TAILQ_FOREACH(m, &fleet, entry) {
		if (m->record.life.state != LIFE_ACTIVE || m->hangup || !m->store)
			m->history.unsaved_ms = 0;
		if (m->history.unsaved_ms && is_due(m))
			break;
		more |= m->history.unsaved_ms != 0;
	}
	if (!m) {
		in_round = false;
		malloc_trim(0);
		if (more)
			timer_start(&round_timer, ROUND_MS);
		return;
	}
	m->history.offset = m->observed.offset;
	m->history.unsaved_ms = 0;
	ledger_save(&m->record, NULL, NULL);
	enqueue(saving_new(m, false, on_routine_saved, xstrdup(m->record.id)));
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

void history_notice(struct member *m)
{
	if (m->record.life.state != LIFE_ACTIVE || m->history.offset == m->observed.offset)
		return;
	if (!m->history.unsaved_ms)
		m->history.unsaved_ms = clock_now_ms();
	if (!in_round)
		timer_ensure(&round_timer, ROUND_MS);
}

void history_init(const char *machine_folder)
{
	machine = machine_folder;
	timer_init(&round_timer, on_round, NULL);
	timer_init(&batch_timer, begin_batch, NULL);
}
