#include "padi/ended.h"

#include "padi/authored/ledger.h"
#include "padi/base/text.h"
#include "padi/lifetime.h"
#include "padi/link/kaval.h"
#include "padi/pending.h"
#include "padi/pulse.h"
#include "padi/purge.h"
#include "padi/restore/fate.h"
#include "padi/restore/history.h"
#include "padi/storage.h"
#include "proto/base/clock.h"

enum {
	KEPT_MS = 24 * 60 * 60 * 1000,
	KEPT_COUNT = 100,
	/* `kolu run` attaches after it creates, and a quick program is over by then. */
	RUN_ATTACH_MS = 10000,
	/* The input that ended the program may be sent again, by a client that heard no answer. */
	RECEIPTS_KEPT_MS = 3000,
	ARCHIVE_RETRY_MS = 2000,
};

struct filing {
	char *path;
	struct archive archive;
	ended_loaded *loaded;
	void *context;
};

static const char *machine;
static struct watch expiry, retry;
static struct error last_failure;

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

/* One at a time, as each copies a whole history; the one that has waited longest. */
static void archive_again(void *context UNUSED)
{
	struct member *m, *chosen = NULL;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->last_screen == LAST_SCREEN_UNSAVED && m->store &&
		    (!chosen || m->history.failed_ms < chosen->history.failed_ms))
			chosen = m;
	if (chosen)
		ended_archive(chosen);
}

void ended_retry(void)
{
	timer_start(&retry, 0);
}

const struct error *ended_last_failure(void)
{
	return &last_failure;
}

static void on_archived(void *context, const struct error *err)
{
	AUTO(freep) char *id = context;
	struct member *m = fleet_find(id);

	/* A wake may have overtaken it, and then the store is a live terminal's. */
	if (!m || m->last_screen != LAST_SCREEN_SAVING)
		return;
	m->last_screen = err ? LAST_SCREEN_UNSAVED : LAST_SCREEN_SAVED;
	if (err) {
		last_failure = *err;
		if (!ledger_unread())
			timer_start(&retry, ARCHIVE_RETRY_MS);
	} else {
		ended_retry();
		later(m, release, record_ended_unseen(&m->record) ? RUN_ATTACH_MS : 0);
		if (m->screen_is_final)
			fleet_drop_store(m);
	}
	fleet_changed(id);
}

/* kaval's copy is the only one until the record, too, says that the terminal has ended. */
static void on_recorded(void *context, const struct error *err)
{
	const struct member *m = fleet_find(context);

	if (err || !m)
		on_archived(context, err);
	else
		history_save(m, on_archived, context);
}

void ended_archive(struct member *m)
{
	ended_schedule_expiry();
	if (!m->store || m->last_screen == LAST_SCREEN_SAVING)
		return;
	m->last_screen = LAST_SCREEN_SAVING;
	watch_free(&m->release_timer);
	ledger_save(&m->record, on_recorded, xstrdup(m->record.id));
}

/* A program that its user watched being killed is over. A shell or an agent may be a shutdown's. */
void ended_acknowledge(struct member *m)
{
	struct record *r = &m->record;

	if (!record_ended_unseen(r) ||
	    (r->life.state == LIFE_PARKED && (r->agent.kind || fate_runs_a_shell(r))))
		return;
	if (r->life.state == LIFE_PARKED)
		r->life = (struct life){ LIFE_EXITED, .exited = { record_pid(r), r->life.parked.at,
			                                          record_ending(r), false } };
	r->life.exited.acknowledged = true;
	ledger_save(r, NULL, NULL);
	pulse_stir(m);
	ended_schedule_expiry();
	if (m->last_screen == LAST_SCREEN_SAVED && m->store)
		release(m);
}

bool ended_is_saving(void)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->last_screen == LAST_SCREEN_SAVING)
			return true;
	purge_hurry();
	return pending_is_busy() || purge_is_busy();
}

static void pass_children_up(const struct record *parent)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry) {
		if (!same_text(m->record.parent_id, parent->id))
			continue;
		text_set(&m->record.parent_id, parent->parent_id);
		ledger_save(&m->record, NULL, NULL);
		pulse_stir(m);
	}
}

void ended_forget(struct member *m, job_done *done, void *context)
{
	bool has_started = m->record.life.state != LIFE_STARTING;

	ledger_delete(&m->record, has_started ? NULL : done, context);
	if (m->record.life.state == LIFE_EXITED || m->store)
		release(m);
	pass_children_up(&m->record);
	if (has_started)
		pending_finish(m->record.id, true, done, context);
	else
		purge_terminal(m->record.id, NULL, NULL);
	fleet_remove(m);
}

/* When it ended, if it is one to expire: a start that never happened counts. Else 0. */
static int64_t ended_at(const struct record *r)
{
	return r->pinned                        ? 0
	       : r->life.state == LIFE_EXITED   ? r->life.exited.at
	       : r->life.state == LIFE_STARTING ? r->created_at
	                                        : 0;
}

/* One record a turn. */
static void on_expiry(void *context UNUSED)
{
	struct member *m, *oldest = NULL;
	size_t exited = 0;

	if (ledger_unread()) /* what looks expired may be pinned */
		return;
	TAILQ_FOREACH(m, &fleet, entry)
		exited += m->record.life.state == LIFE_EXITED && !m->record.pinned &&
		          pending_action(m->record.id, record_pid(&m->record)) != HANGUP_KILL;
	TAILQ_FOREACH(m, &fleet, entry) {
		if (!ended_at(&m->record) || m->creating ||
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
	history_init(machine);
	timer_init(&expiry, on_expiry, NULL);
	timer_init(&retry, archive_again, NULL);
	storage_init(machine);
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
	archive_free(&filing->archive);
	free(filing->path);
	free(filing);
}

void ended_load(const struct member *m, ended_loaded *done, void *context)
{
	struct filing *filing = xcalloc(1, sizeof *filing);

	*filing = (struct filing){ .path = archive_path(machine, m->record.id),
		                   .loaded = done,
		                   .context = context };
	disk_run(read_archive, on_loaded, filing);
}
