#include "padi/terminal/ended.h"

#include "padi/base/text.h"
#include "padi/daemon/stop.h"
#include "padi/daemon/storage_monitor.h"
#include "padi/db/record_store.h"
#include "padi/link/kaval.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/pending_hangup.h"
#include "padi/terminal/purge.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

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
	struct screen_file archive;
	ended_loaded *loaded;
	void *context;
};

static const char *machine;
static struct timer expiry, retry;
static struct error last_failure;

static void later(struct terminal *t, loop_fn *fn, int64_t after_ms)
{
	timer_free(&t->release_timer);
	timer_init(&t->release_timer, fn, t);
	timer_start(&t->release_timer, after_ms);
}

static void drop_store(void *context)
{
	terminal_drop_store(context);
}

static void release(void *context)
{
	struct terminal *t = context;

	kaval_call_on(VERB_PTY_RELEASE, t->record.id, 0, NULL, NULL);
	later(t, drop_store, RECEIPTS_KEPT_MS);
}

/* One at a time, as each copies a whole history; the one that has waited longest. */
static void archive_again(void *context UNUSED)
{
	struct terminal *t, *chosen = NULL;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->last_screen == LAST_SCREEN_UNSAVED && t->store &&
		    (!chosen || t->history.failed_ms < chosen->history.failed_ms))
			chosen = t;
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
	struct terminal *t = terminal_find(id);

	/* A wake may have overtaken it, and then the store is a live terminal's. */
	if (!t || t->last_screen != LAST_SCREEN_SAVING)
		return;
	t->last_screen = err ? LAST_SCREEN_UNSAVED : LAST_SCREEN_SAVED;
	if (err) {
		last_failure = *err;
		if (!record_store_unread())
			timer_start(&retry, ARCHIVE_RETRY_MS);
	} else {
		ended_retry();
		later(t, release, record_ended_unseen(&t->record) ? RUN_ATTACH_MS : 0);
		if (t->screen_is_final)
			terminal_drop_store(t);
	}
	terminal_changed(id);
}

/* kaval's copy is the only one until the record, too, says that the terminal has ended. */
static void on_recorded(void *context, const struct error *err)
{
	const struct terminal *t = terminal_find(context);

	if (err || !t)
		on_archived(context, err);
	else
		history_save(t, on_archived, context);
}

void ended_archive(struct terminal *t)
{
	ended_schedule_expiry();
	if (!t->store || t->last_screen == LAST_SCREEN_SAVING)
		return;
	t->last_screen = LAST_SCREEN_SAVING;
	timer_free(&t->release_timer);
	record_store_save(&t->record, on_recorded, xstrdup(t->record.id));
}

/* A program that its user watched being killed is over. A shell or an agent may be a shutdown's. */
void ended_acknowledge(struct terminal *t)
{
	struct record *r = &t->record;

	if (!record_ended_unseen(r) ||
	    (r->life.state == LIFE_PARKED && (r->agent.kind || exit_cause_runs_a_shell(r))))
		return;
	if (r->life.state == LIFE_PARKED)
		r->life = (struct life){ LIFE_EXITED, .exited = { record_pid(r), r->life.parked.at,
			                                          record_ending(r), false } };
	r->life.exited.acknowledged = true;
	record_store_save(r, NULL, NULL);
	terminal_observe_soon(t);
	ended_schedule_expiry();
	if (t->last_screen == LAST_SCREEN_SAVED && t->store)
		release(t);
}

bool ended_is_saving(void)
{
	const struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry)
		if (t->last_screen == LAST_SCREEN_SAVING)
			return true;
	purge_hurry();
	return pending_is_busy() || purge_is_busy();
}

static void pass_children_up(const struct record *parent)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		if (!same_text(t->record.parent_id, parent->id))
			continue;
		text_set(&t->record.parent_id, parent->parent_id);
		record_store_save(&t->record, NULL, NULL);
		terminal_observe_soon(t);
	}
}

void ended_forget(struct terminal *t, job_done *done, void *context)
{
	bool has_started = t->record.life.state != LIFE_STARTING;

	record_store_delete(&t->record, has_started ? NULL : done, context);
	if (t->record.life.state == LIFE_EXITED || t->store)
		release(t);
	pass_children_up(&t->record);
	if (has_started)
		pending_finish(t->record.id, true, done, context);
	else
		purge_terminal(t->record.id, NULL, NULL);
	terminal_remove(t);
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
	struct terminal *t, *oldest = NULL;
	size_t exited = 0;

	if (record_store_unread()) /* what looks expired may be pinned */
		return;
	TAILQ_FOREACH(t, &terminals, entry)
		exited += t->record.life.state == LIFE_EXITED && !t->record.pinned &&
		          pending_action(t->record.id, record_pid(&t->record)) != HANGUP_KILL;
	TAILQ_FOREACH(t, &terminals, entry) {
		if (!ended_at(&t->record) || t->creating ||
		    (exited > KEPT_COUNT && t->record.life.state != LIFE_EXITED))
			continue;
		if (!oldest || ended_at(&t->record) < ended_at(&oldest->record))
			oldest = t;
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

	return screen_file_read(filing->path, &filing->archive, err);
}

static void on_loaded(void *context, const struct error *err)
{
	struct filing *filing = context;

	filing->loaded(filing->context, err ? NULL : &filing->archive, err);
	screen_file_free(&filing->archive);
	free(filing->path);
	free(filing);
}

void ended_load(const struct terminal *t, ended_loaded *done, void *context)
{
	struct filing *filing = xcalloc(1, sizeof *filing);

	*filing = (struct filing){ .path = screen_file_path(machine, t->record.id),
		                   .loaded = done,
		                   .context = context };
	disk_run(read_archive, on_loaded, filing);
}
