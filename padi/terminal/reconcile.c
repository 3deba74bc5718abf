#include "padi/terminal/reconcile.h"

#include <unistd.h>

#include "padi/base/text.h"
#include "padi/db/record_store.h"
#include "padi/terminal/conversation_sync.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/lifecycle.h"
#include "padi/terminal/log_removal.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "proto/lib/clock.h"

static uint64_t listing_number;
static bool listing_is_complete;

struct listing_state {
	uint64_t listed_in; /* the number of the last listing that had the terminal */
	/* In use while an active terminal is missing from kaval's list, but its process lives. */
	struct io_event exited;
	int pidfd;
};

static void stop_watching_process(void *context)
{
	struct listing_state *state = context;

	if (!state->exited.event)
		return;
	io_event_free(&state->exited);
	close(state->pidfd);
}

static const struct terminal_key LISTING = { sizeof(struct listing_state),
	                                     .release = stop_watching_process };

void reconcile_stored(struct record *r)
{
	struct terminal *adopted = terminal_find(r->id);

	if (adopted)
		lifecycle_merge(adopted, r);
	else if (!hangup_journal_is_removal(r->id))
		terminal_observe_soon(terminal_add(r));
}

static struct terminal *adopt(const char *id)
{
	struct record r = { .launch = LAUNCH_ADOPTED, .created_at = clock_epoch_ms() };

	r.launched_at = r.created_at;
	id_copy(r.id, id);
	return terminal_add(&r);
}

void reconcile_terminal(value *state, int *fd)
{
	AUTO(freep) char *id = value_strdup(state, "id");
	if (!id || !id_valid(bytes_of(id)))
		return;
	struct process root = { (int32_t)value_int(state, "pid", 0), 0,
		                (uint64_t)value_int(state, "startTicks", 0) };
	struct exit_info exit_info = value_exit(state, "exit");
	struct terminal *known = terminal_find(id);
	bool was_killed = !known && hangup_journal_is_removal(id);

	if (was_killed && (exit_info.kind != EXIT_NONE || process_gone(root)))
		return;
	struct terminal *t = known ? known : adopt(id);
	struct listing_state *listing = terminal_data(t, &LISTING);

	listing->listed_in = listing_number;
	stop_watching_process(listing);
	if (terminal_is_active(t) && record_pid(&t->record) != root.pid)
		lifecycle_reset(t);
	terminal_map_store(t, *fd); /* each time, as a new worker may have moved to a new store */
	lifecycle_report(t, root, exit_info);
	if (was_killed) /* the kill removed a record that did not know of this process */
		hangup_terminal(t, HANGUP_KILL, NULL, NULL);
	terminal_observe_soon(t);
	terminal_changed(id);
}

void reconcile_listing(void)
{
	listing_is_complete = false;
	listing_number++;
}

static void on_unlisted_exited(void *t)
{
	stop_watching_process(terminal_data(t, &LISTING));
	lifecycle_park(t);
}

void reconcile_listed(void)
{
	struct terminal *t;

	listing_is_complete = true;
	TERMINAL_FOREACH(t) {
		struct listing_state *state = terminal_data(t, &LISTING);

		if (!terminal_is_active(t) || state->listed_in == listing_number ||
		    state->exited.event)
			continue;
		if (process_gone(t->record.life.active.process))
			lifecycle_park(t);
		else if ((state->pidfd = process_open(t->record.life.active.process)) >= 0)
			io_event_start(&state->exited, state->pidfd, EV_READ, on_unlisted_exited,
			               t);
	}
	ended_schedule_expiry();
	if (!record_store_unread())
		log_removal_sweep();
}

void reconcile_loaded(void)
{
	struct terminal *t;

	/* A parent that was killed while the records were unread could not pass its children on. */
	TERMINAL_FOREACH(t) {
		if (t->record.parent_id && hangup_journal_is_removal(t->record.parent_id)) {
			text_set(&t->record.parent_id, NULL);
			record_store_save(&t->record, NULL, NULL);
		}
	}
	if (listing_is_complete)
		reconcile_listed();
	ended_retry();
	conversation_sync_start();
}
