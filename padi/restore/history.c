#include "padi/restore/history.h"

#include <errno.h>
#include <malloc.h>

#include "padi/archive.h"
#include "padi/authored/ledger.h"
#include "padi/base/settings.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"

enum { QUIET_MS = 3000, ROUND_MS = 3000, OVERDUE_MS = 60000 };

struct saving {
	char id[ID_SIZE];
	char *path;
	struct archive archive;
	job_done *done;
	void *context;
};

static const char *machine;
static struct watch round_timer;
static bool in_round;

static bool is_wanted(void)
{
	return settings_get(CONFIG_HISTORY_SAVE)->on;
}

static struct saving *saving_new(const struct member *m, job_done *done, void *context)
{
	struct saving *s = xcalloc(1, sizeof *s);

	*s = (struct saving){ .path = archive_path(machine, m->record.id),
		              .done = done,
		              .context = context };
	id_copy(s->id, m->record.id);
	return s;
}

static void on_saved(void *context, const struct error *err)
{
	struct saving *s = context;

	archive_free(&s->archive);
	s->done(s->context, err);
	free(s->path);
	free(s);
}

static int write_file(void *context, struct error *err)
{
	const struct saving *s = context;

	return archive_write(s->path, &s->archive, err);
}

static void copy_and_write(void *context)
{
	struct saving *s = context;
	const struct member *m = fleet_find(s->id);
	struct error err;

	/* A sleeper's screen was saved before the hang-up could spoil it. */
	if (m && (m->hangup == HANGUP_SLEEP || m->record.life.state == LIFE_SLEEPING)) {
		on_saved(s, NULL);
		return;
	}
	int rc = m && m->store ? archive_from_store(m->store, is_wanted(), &s->archive) : -ESRCH;

	if (rc == 0) {
		disk_run(write_file, on_saved, s);
		return;
	}
	error_set(&err, "damaged", "cannot read its screen: %s", strerror(-rc));
	on_saved(s, &err);
}

void history_save(const struct member *m, job_done *done, void *context)
{
	settings_refresh(copy_and_write, saving_new(m, done, context));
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
	char *id = xstrdup(m->record.id);

	if (is_wanted())
		copy_and_write(saving_new(m, on_routine_saved, id));
	else
		disk_remove(archive_path(machine, id), on_routine_saved, id);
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
}
