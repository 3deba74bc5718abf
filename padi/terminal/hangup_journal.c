/* Each try at finishing has these steps:
 *
 *   1. write the intent again
 *   2. flush the database; for a removal, purge the terminal from the disk instead (purge.h)
 *   3. for a removal, have kaval release the terminal
 *   4. delete the intent
 *
 * If a step fails, the whole try is repeated after RETRY_MS. */
#include "padi/terminal/hangup_journal.h"

#include "padi/base/disk_warning.h"
#include "padi/base/state_root.h"
#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/purge.h"
#include "proto/lib/loop.h"

enum { RETRY_MS = 2000, RELEASE_MS = 1000 };

struct journal_entry {
	TAILQ_ENTRY(journal_entry) entry;
	struct hangup_intent intent;
	uint64_t serial; /* changes whenever the work on it starts afresh */
	bool is_written, is_removal, has_failed;
};

/* One try at finishing. It has a copy of the entry, and is obsolete if the serial changes. */
struct pending_try {
	struct journal_entry copy;
	struct error failure; /* ERR_NONE if there is none */
	struct timer retry;
	job_done *done; /* NULL once it has run */
	void *context;
};

static TAILQ_HEAD(, journal_entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static size_t tries_under_way;

static struct journal_entry *find(const char *id)
{
	struct journal_entry *e;

	TAILQ_FOREACH(e, &entries, entry)
		if (streq(e->intent.id, id))
			break;
	return e;
}

static struct journal_entry *restart_entry(const char *id)
{
	static uint64_t last_serial;
	struct journal_entry *e = find(id);

	if (!e) {
		e = xcalloc(1, sizeof *e);
		id_copy(e->intent.id, id);
		TAILQ_INSERT_TAIL(&entries, e, entry);
	}
	e->serial = ++last_serial;
	return e;
}

static struct journal_entry *entry_of(const struct pending_try *w)
{
	struct journal_entry *e = find(w->copy.intent.id);

	return e && e->serial == w->copy.serial ? e : NULL;
}

static struct pending_try *try_new(const struct journal_entry *e, job_done *done, void *context)
{
	struct pending_try *w = xcalloc(1, sizeof *w);

	*w = (struct pending_try){ .copy = *e, .done = done, .context = context };
	return w;
}

enum hangup hangup_journal_reason(const char *id, int32_t pid)
{
	const struct journal_entry *e = find(id);

	return e && e->intent.root.pid == pid ? e->intent.action : HANGUP_NONE;
}

bool hangup_journal_is_removal(const char *id)
{
	const struct journal_entry *e = find(id);

	return e && e->is_removal;
}

bool hangup_journal_is_busy(void)
{
	return tries_under_way;
}

static int write_intent(void *context, struct error *err UNUSED)
{
	struct pending_try *w = context;

	w->copy.is_written |= hangup_intent_write(&w->copy.intent) == 0;
	return 0;
}

static void on_begun(void *context, const struct error *err)
{
	AUTO(freep) struct pending_try *w = context;
	struct journal_entry *e = entry_of(w);

	if (e)
		e->is_written = w->copy.is_written;
	w->done(w->context, err);
}

void hangup_journal_begin(const struct hangup_intent *intent, job_done *done, void *context)
{
	struct journal_entry *e = restart_entry(intent->id);

	e->intent = *intent;
	e->is_written = e->is_removal = false;
	disk_run(write_intent, on_begun, try_new(e, done, context));
}

bool hangup_journal_adopt(const struct hangup_intent *intent)
{
	if (find(intent->id))
		return false;
	struct journal_entry *e = restart_entry(intent->id);

	e->intent = *intent;
	e->is_written = true;
	return true;
}

static void update_warning(const struct error *failure)
{
	const struct journal_entry *e;

	TAILQ_FOREACH(e, &entries, entry)
		if (e->has_failed)
			break;
	if (!e)
		disk_warning_clear(WARNING_INTENTS);
	else if (failure)
		disk_warning_set(WARNING_INTENTS, "%s", failure->message);
}

static void end_try(struct pending_try *w, bool is_finished)
{
	struct journal_entry *e = entry_of(w);
	bool has_failed = w->failure.kind;
	job_done *done = w->done;
	struct error err;

	error_set(
	        &err, w->copy.is_written ? ERR_PENDING : ERR_DATABASE,
	        "the end of terminal %.8s is not on the disk yet: %s. padi tries again by itself%s",
	        w->copy.intent.id, w->failure.message,
	        w->copy.is_written ? ""
	                           : ", but a restart before then would bring the record back");
	tries_under_way--;
	w->done = NULL;
	if (e && is_finished) {
		TAILQ_REMOVE(&entries, e, entry);
		free(e);
		e = NULL;
	} else if (e) {
		e->has_failed = has_failed;
		timer_start(&w->retry, RETRY_MS);
	}
	update_warning(has_failed ? &err : NULL);
	if (done)
		done(w->context, has_failed ? &err : NULL);
	if (!e) {
		timer_free(&w->retry);
		free(w);
	}
}

static int remove_intent(void *context, struct error *err)
{
	const struct pending_try *w = context;
	int rc = hangup_intent_remove(w->copy.intent.id);

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot remove its file in %s/pending: %s",
	                     state_root.machine, strerror(-rc))
	              : 0;
}

static void on_intent_removed(void *context, const struct error *err)
{
	struct pending_try *w = context;

	if (err)
		w->failure = *err;
	end_try(w, !err);
}

static void remove_intent_if_current(struct pending_try *w)
{
	if (entry_of(w))
		disk_run(remove_intent, on_intent_removed, w);
	else
		end_try(w, false);
}

/* The intent must stay until kaval has released the terminal, or the next padi would adopt it. */
static void on_released(void *context, struct kaval_answer *answer)
{
	if (answer->err && answer->err->kind != ERR_UNKNOWN_TERMINAL)
		end_try(context, false);
	else
		remove_intent_if_current(context);
}

static int sync_intent(void *context UNUSED, struct error *err UNUSED)
{
	hangup_intent_sync();
	return 0;
}

static void on_intent_synced(void *context, const struct error *err UNUSED)
{
	end_try(context, false);
}

static void on_flushed(void *context, const struct error *err)
{
	struct pending_try *w = context;

	if (err) {
		w->failure = *err;
		disk_run(sync_intent, on_intent_synced, w);
	} else if (w->copy.is_removal && entry_of(w)) {
		kaval_call_on(VERB_PTY_RELEASE, w->copy.intent.id, RELEASE_MS, on_released, w);
	} else {
		remove_intent_if_current(w);
	}
}

/* A full disk may have put the intent in the socket directory, which does not outlast a reboot. */
static int write_intent_again(void *context, struct error *err)
{
	const struct pending_try *w = context;

	return w->copy.intent.action ? write_intent(context, err) : 0;
}

static void on_intent_written(void *context, const struct error *err UNUSED)
{
	struct pending_try *w = context;

	if (!w->copy.is_removal) {
		record_store_flush(on_flushed, w);
		return;
	}
	purge_terminal(w->copy.intent.id, on_flushed, w);
	if (w->done)
		purge_hurry();
}

static void begin_try(void *context)
{
	struct pending_try *w = context;

	tries_under_way++;
	w->failure.kind = ERR_NONE;
	if (entry_of(w))
		disk_run(write_intent_again, on_intent_written, w);
	else
		end_try(w, false);
}

void hangup_journal_finish(const char *id, bool removed, job_done *done, void *context)
{
	struct journal_entry *e = restart_entry(id);

	e->is_removal |= removed;
	if (e->is_removal && e->intent.action != HANGUP_KILL) {
		e->intent.action = HANGUP_KILL;
		e->is_written = false;
	}
	struct pending_try *w = try_new(e, done, context);

	timer_init(&w->retry, begin_try, w);
	begin_try(w);
}

void hangup_journal_cancel(const char *id)
{
	struct journal_entry *e = find(id);

	if (!e)
		return;
	e->intent.action = HANGUP_NONE;
	hangup_journal_finish(id, false, NULL, NULL);
}
