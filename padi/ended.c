#include "padi/ended.h"

#include <unistd.h>

#include "padi/authored/ledger.h"
#include "padi/lifetime.h"
#include "padi/link/kaval.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"

enum {
	KEPT_MS = 24 * 60 * 60 * 1000,
	KEPT_COUNT = 100,
	/* `kolu run` attaches after it creates, and a quick program is over by then. */
	RUN_ATTACH_MS = 10000,
	/* The input that ended the program may be sent again, by a client that heard no answer. */
	RECEIPTS_KEPT_MS = 3000,
	ARCHIVE_RETRY_MS = 60000,
};

struct filing {
	char id[ID_SIZE];
	char *path;
	struct archive archive;
	ended_loaded *loaded;
	void *context;
};

static const char *machine;
static struct watch expiry;

static struct filing *filing_new(const struct member *m)
{
	struct filing *filing = xcalloc(1, sizeof *filing);

	id_copy(filing->id, m->record.id);
	filing->path = archive_path(machine, filing->id);
	return filing;
}

static void filing_free(void *context, const struct error *err UNUSED)
{
	struct filing *filing = context;

	archive_free(&filing->archive);
	free(filing->path);
	free(filing);
}

static void later(struct member *m, loop_fn *fn, int64_t after_ms)
{
	watch_free(&m->release_timer);
	timer_init(&m->release_timer, fn, m);
	timer_start(&m->release_timer, after_ms);
}

static void drop_store(void *context)
{
	fleet_drop_store(context);
}

static void release(void *context)
{
	struct member *m = context;

	kaval_call_on(VERB_PTY_RELEASE, m->record.id, 0, NULL, NULL);
	later(m, drop_store, RECEIPTS_KEPT_MS);
}

static void archive_again(void *context)
{
	ended_archive(context);
}

static int write_archive(void *context, struct error *err)
{
	const struct filing *filing = context;

	return archive_write(filing->path, &filing->archive, err);
}

static void on_archived(void *context, const struct error *err)
{
	struct member *m = fleet_find(((struct filing *)context)->id);

	filing_free(context, NULL);
	if (!m)
		return;
	m->last_screen = err ? LAST_SCREEN_UNSAVED : LAST_SCREEN_SAVED;
	lifetime_check_idle();
	if (err) {
		log_line("%s: %s", m->record.id, err->message);
		if (!ledger_problem())
			later(m, archive_again, ARCHIVE_RETRY_MS);
	} else {
		later(m, release, record_ended_unseen(&m->record) ? RUN_ATTACH_MS : 0);
	}
}

/* kaval's copy is the only one until the record, too, says that the terminal has ended. */
static void on_recorded(void *context, const struct error *err)
{
	if (err || !fleet_find(((struct filing *)context)->id))
		on_archived(context, err);
	else
		disk_run(write_archive, on_archived, context);
}

void ended_archive(struct member *m)
{
	ended_schedule_expiry();
	if (!m->store || m->last_screen == LAST_SCREEN_SAVING)
		return;
	struct filing *filing = filing_new(m);
	int rc = archive_from_store(m->store, &filing->archive);
	m->last_screen = LAST_SCREEN_SAVING;
	watch_free(&m->release_timer);
	if (rc < 0) {
		struct error err;

		error_set(&err, "damaged", "cannot read its screen: %s", strerror(-rc));
		on_archived(filing, &err);
		return;
	}
	ledger_save(&m->record, on_recorded, filing);
}

void ended_acknowledge(struct member *m)
{
	if (!record_ended_unseen(&m->record))
		return;
	m->record.life.exited.acknowledged = true;
	ledger_save(&m->record, NULL, NULL);
	if (m->last_screen == LAST_SCREEN_SAVED && m->store)
		release(m);
}

bool ended_is_saving(void)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->last_screen == LAST_SCREEN_SAVING)
			return true;
	return false;
}

static int remove_archive(void *context, struct error *err UNUSED)
{
	unlink(((struct filing *)context)->path);
	return 0;
}

void ended_forget(struct member *m, job_done *done, void *context)
{
	disk_run(remove_archive, filing_free, filing_new(m));
	ledger_delete(&m->record, done, context);
	if (m->record.life.state == LIFE_EXITED)
		release(m);
	fleet_remove(m);
}

/* When it ended, if it is one to expire: a start that never happened counts. Else 0. */
static int64_t ended_at(const struct record *r)
{
	return r->life.state == LIFE_EXITED     ? r->life.exited.at
	       : r->life.state == LIFE_STARTING ? r->created_at
	                                        : 0;
}

/* One record a turn. */
static void on_expiry(void *context UNUSED)
{
	struct member *m, *oldest = NULL;
	size_t exited = 0;

	TAILQ_FOREACH(m, &fleet, entry)
		exited += m->record.life.state == LIFE_EXITED;
	TAILQ_FOREACH(m, &fleet, entry) {
		if (!ended_at(&m->record) ||
		    (exited > KEPT_COUNT && m->record.life.state != LIFE_EXITED))
			continue;
		if (!oldest || ended_at(&m->record) < ended_at(&oldest->record))
			oldest = m;
	}
	if (!oldest)
		return;
	int64_t left_ms =
	        exited > KEPT_COUNT ? 0 : ended_at(&oldest->record) + KEPT_MS - clock_epoch_ms();
	if (left_ms <= 0)
		ended_forget(oldest, NULL, NULL);
	timer_start(&expiry, left_ms);
}

void ended_schedule_expiry(void)
{
	timer_start(&expiry, 0);
}

void ended_init(const char *machine_folder)
{
	machine = machine_folder;
	timer_init(&expiry, on_expiry, NULL);
}

static int read_archive(void *context, struct error *err)
{
	struct filing *filing = context;

	return archive_read(filing->path, &filing->archive, err);
}

static void on_loaded(void *context, const struct error *err)
{
	struct filing *filing = context;

	filing->loaded(filing->context, err ? NULL : &filing->archive, err);
	filing_free(filing, NULL);
}

void ended_load(const struct member *m, ended_loaded *done, void *context)
{
	struct filing *filing = filing_new(m);

	filing->loaded = done;
	filing->context = context;
	disk_run(read_archive, on_loaded, filing);
}
