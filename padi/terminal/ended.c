#include "padi/terminal/ended.h"

#include "padi/base/disk.h"
#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/conversation_sync.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/purge.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

enum {
	KEPT_MS = 24 * 60 * 60 * 1000,
	KEPT_COUNT = 100,
	/* `kolu run` attaches after it creates, and a quick program is over by then. */
	RUN_ATTACH_MS = 10000,
	/* The store stays mapped for this long after the release, so that a client can retry the
	 * input that ended the program, and find its receipt. */
	RECEIPTS_KEPT_MS = 3000,
	SAVE_RETRY_MS = 2000,
};

struct ended_state {
	enum last_screen last_screen;
	struct timer timer; /* for the release, and then for unmapping the store */
};

static void free_state(void *state)
{
	timer_free(&((struct ended_state *)state)->timer);
}

static struct ended_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct ended_state), true,
		                                 .release = free_state };

	return terminal_data(t, &key);
}

static loop_fn on_expiry, retry_oldest;
static struct timer expiry = { .fn = on_expiry }, retry = { .fn = retry_oldest };
static struct error last_failure;

enum last_screen ended_last_screen(const struct terminal *t)
{
	return state_of(t)->last_screen;
}

bool ended_needs_kaval(const struct terminal *t)
{
	return ended_last_screen(t) == LAST_SCREEN_UNSAVED ||
	       ended_last_screen(t) == LAST_SCREEN_SAVING;
}

void ended_cancel(struct terminal *t)
{
	timer_stop(&state_of(t)->timer);
	state_of(t)->last_screen = LAST_SCREEN_NONE;
}

static void run_later(struct terminal *t, loop_fn *fn, int64_t after_ms)
{
	struct timer *timer = &state_of(t)->timer;

	timer->fn = fn;
	timer->context = t;
	timer_start(timer, after_ms);
}

static void unmap_store(void *t)
{
	terminal_unmap_store(t);
}

static void release(void *t)
{
	kaval_call_on(VERB_PTY_RELEASE, terminal_id(t), 0, NULL, NULL);
	run_later(t, unmap_store, RECEIPTS_KEPT_MS);
}

void ended_release_if_saved(struct terminal *t)
{
	if (ended_last_screen(t) == LAST_SCREEN_SAVED && terminal_store(t))
		release(t);
}

/* One at a time, as a save without the log copies 10,000 lines. */
static void retry_oldest(void *context UNUSED)
{
	struct terminal *t, *oldest = NULL;

	TERMINAL_FOREACH(t)
		if (ended_last_screen(t) == LAST_SCREEN_UNSAVED && terminal_store(t) &&
		    (!oldest || screen_save_failed_ms(t) < screen_save_failed_ms(oldest)))
			oldest = t;
	if (oldest)
		ended_save_screen(oldest);
}

void ended_retry(void)
{
	timer_start(&retry, 0);
}

const struct error *ended_last_failure(void)
{
	return &last_failure;
}

static void on_screen_saved(void *context, const struct error *err)
{
	AUTO(freep) char *id = context;
	struct terminal *t = terminal_find(id);

	/* If it has been woken meanwhile, the store is a live terminal's. */
	if (!t || ended_last_screen(t) != LAST_SCREEN_SAVING)
		return;
	state_of(t)->last_screen = err ? LAST_SCREEN_UNSAVED : LAST_SCREEN_SAVED;
	if (err) {
		last_failure = *err;
		if (!record_store_unread())
			timer_start(&retry, SAVE_RETRY_MS);
	} else {
		ended_retry();
		run_later(t, release, record_ended_unseen(&t->record) ? RUN_ATTACH_MS : 0);
		if (screen_save_is_final(t)) /* so that readers get the saved screen */
			terminal_unmap_store(t);
	}
	terminal_changed(id);
}

static void on_record_saved(void *id, const struct error *err)
{
	const struct terminal *t = terminal_find(id);

	if (err || !t)
		on_screen_saved(id, err);
	else
		screen_save_last(t, on_screen_saved, id);
}

void ended_save_screen(struct terminal *t)
{
	ended_schedule_expiry();
	if (!terminal_store(t) || ended_last_screen(t) == LAST_SCREEN_SAVING)
		return;
	state_of(t)->last_screen = LAST_SCREEN_SAVING;
	timer_stop(&state_of(t)->timer);
	record_store_save(&t->record, on_record_saved, xstrdup(t->record.id));
}

bool ended_is_saving(void)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (ended_last_screen(t) == LAST_SCREEN_SAVING)
			return true;
	purge_hurry();
	return hangup_journal_is_busy() || purge_is_busy() || conversation_sync_is_busy(NULL);
}

static void reparent_children(const struct record *parent)
{
	struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (!streq_ptr(t->record.parent_id, parent->id))
			continue;
		text_set(&t->record.parent_id, parent->parent_id);
		record_store_save(&t->record, NULL, NULL);
		terminal_observe_soon(t);
	}
}

void ended_remove(struct terminal *t, job_done *done, void *context)
{
	bool has_started = t->record.life.state != LIFE_STARTING;

	record_store_delete(&t->record, has_started ? NULL : done, context);
	if (t->record.life.state == LIFE_EXITED || terminal_store(t))
		release(t);
	reparent_children(&t->record);
	if (has_started)
		hangup_journal_finish(t->record.id, true, done, context);
	else
		purge_terminal(t->record.id, NULL, NULL);
	terminal_remove(t);
}

/* The time from which its expiry is counted, or 0 if it does not expire. */
static int64_t ended_at(const struct record *r)
{
	return r->pinned                        ? 0
	       : r->life.state == LIFE_EXITED   ? r->life.exited.at
	       : r->life.state == LIFE_STARTING ? r->created_at
	                                        : 0;
}

/* Removes at most one record in each turn of the loop. */
static void on_expiry(void *context UNUSED)
{
	struct terminal *t, *oldest = NULL;
	size_t exited = 0;

	if (record_store_unread()) /* an unread record may say that its terminal is pinned */
		return;
	TERMINAL_FOREACH(t)
		exited +=
		        t->record.life.state == LIFE_EXITED && !t->record.pinned &&
		        hangup_journal_reason(t->record.id, record_pid(&t->record)) != HANGUP_KILL;
	TERMINAL_FOREACH(t) {
		if (!ended_at(&t->record) || terminal_is_spawning(t) ||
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
		ended_remove(oldest, NULL, NULL);
	timer_start(&expiry, left_ms);
}

void ended_schedule_expiry(void)
{
	timer_start(&expiry, 0);
}
