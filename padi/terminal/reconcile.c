#include "padi/terminal/reconcile.h"

#include "padi/base/boot.h"
#include "padi/base/text.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/join.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/pending_hangup.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"
#include "proto/store/reader.h"

static uint64_t listing;
static bool is_listed; /* that listing is complete */

static void change_life(struct terminal *t, struct life life)
{
	t->record.life = life;
	t->hangup = HANGUP_NONE;
	terminal_stop_watching_stray(t);
	terminal_observe(t);
	join_save(&t->record, &t->observed);
	if (life.state == LIFE_EXITED)
		saved_agent_free(&t->record.agent);
	record_store_save(&t->record, NULL, NULL);
}

/* ending is ENDING_NONE if kaval did not see it. */
static void end_life(struct terminal *t, int32_t pid, struct ending ending)
{
	int64_t now = clock_epoch_ms();
	enum hangup why = t->hangup ? t->hangup : pending_action(t->record.id, pid);

	if (t->store)
		observe_screen(t->store, &t->observed);
	t->screen_is_final = why == HANGUP_SLEEP || why == HANGUP_PARK;
	if (why == HANGUP_SLEEP)
		change_life(t, (struct life){ LIFE_SLEEPING, .sleeping = { pid, now } });
	else if (why == HANGUP_PARK) /* with no status, so no window takes it for an exit */
		change_life(t, (struct life){ LIFE_PARKED,
		                              .parked = { pid, now, { ENDING_NONE, 0 }, true } });
	else if (ending.kind == ENDING_NONE ||
	         (!why && exit_cause_is_cut_off(&t->record, &t->observed, ending)))
		change_life(t, (struct life){ LIFE_PARKED, .parked = { pid, now, ending, false } });
	else
		change_life(t, (struct life){ LIFE_EXITED, .exited = { pid, now, ending, false } });
}

static void park(void *context)
{
	struct terminal *t = context;
	char id[ID_SIZE];

	id_copy(id, t->record.id);
	end_life(t, record_pid(&t->record), (struct ending){ ENDING_NONE, 0 });
	ended_archive(t);
	terminal_changed(id);
}

static bool end_is_known(const struct record *r, int32_t pid)
{
	return record_pid(r) == pid && r->life.state != LIFE_ACTIVE;
}

/* The terminal was adopted while its record could not be read. kaval has told of its life since,
 * and all else is the record's. */
static void merge(struct terminal *t, struct record *stored)
{
	struct life life = t->record.life;
	bool end_was_known =
	        life.state != LIFE_ACTIVE && end_is_known(stored, record_pid(&t->record));

	record_free(&t->record);
	t->record = *stored;
	*stored = (struct record){ 0 };
	if (!end_was_known)
		t->record.life = life;
	t->screen_is_final |= record_has_final_screen(&t->record);
	if (t->record.life.state == LIFE_EXITED)
		saved_agent_free(&t->record.agent);
	agent_watch_free(t->observed.agent);
	port_watch_free(t->observed.ports);
	t->observed.agent = NULL; /* to start again from the conversation that the record knows */
	t->observed.ports = NULL;
	terminal_observe_soon(t);
}

void reconcile_stored(struct record *r)
{
	struct terminal *adopted = terminal_find(r->id);

	if (adopted)
		merge(adopted, r);
	else if (!pending_is_removal(r->id))
		terminal_add(r);
}

void reconcile_boot(void)
{
	struct terminal *t;

	TAILQ_FOREACH(t, &terminals, entry) {
		const struct life *life = &t->record.life;

		if (life->state == LIFE_ACTIVE && *boot_id() && *life->active.boot_id &&
		    !streq(life->active.boot_id, boot_id()))
			park(t);
	}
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
	struct process process = { (int32_t)value_int(state, "pid", 0), 0,
		                   (uint64_t)value_int(state, "startTicks", 0) };
	struct ending ending = value_ending(state, "exit");
	struct terminal *known = terminal_find(id);
	bool was_killed = !known && pending_is_removal(id);
	struct store *store;

	if (was_killed && (ending.kind != ENDING_NONE || process_gone(process)))
		return;
	struct terminal *t = known ? known : adopt(id);

	t->listed_in = listing;
	terminal_stop_watching_stray(t);
	/* A record from a backup may tell of an earlier life. */
	if (t->record.life.state == LIFE_ACTIVE && record_pid(&t->record) != process.pid) {
		terminal_renew(t);
		t->record.life = (struct life){ .state = LIFE_STARTING };
	}
	/* Mapped anew each time, as a new worker may have moved to a new store. */
	int rc = store_map(*fd, false, &store);
	t->map_errno = -rc;
	if (rc == 0) {
		terminal_drop_store(t);
		t->store = store;
	} else {
		log_line("%s: cannot map its screen store: %s", id, strerror(-rc));
	}

	if (ending.kind == ENDING_NONE && t->record.life.state != LIFE_ACTIVE) {
		struct life life = { LIFE_ACTIVE, .active.process = process };

		id_copy(life.active.boot_id, boot_id());
		timer_free(&t->release_timer);
		t->last_screen = LAST_SCREEN_NONE;
		t->screen_is_final = false;
		change_life(t, life);
	} else if (ending.kind != ENDING_NONE) {
		if (!end_is_known(&t->record, process.pid))
			end_life(t, process.pid, ending);
		else if (record_has_final_screen(&t->record))
			t->screen_is_final = true;
		ended_archive(t);
	}
	if (was_killed) /* by a record that knew nothing of this process */
		hangup_terminal(t, HANGUP_KILL, NULL, NULL);
	terminal_observe_soon(t);
	terminal_changed(id);
}

void reconcile_listing(void)
{
	is_listed = false;
	listing++;
}

static void follow_unlisted(struct terminal *t)
{
	struct process process = t->record.life.active.process;

	if (process_gone(process)) {
		park(t);
		return;
	}
	t->stray_pidfd = process_open(process);
	if (t->stray_pidfd >= 0) {
		io_event_start(&t->stray_exit, t->stray_pidfd, EV_READ, park, t);
	}
}

void reconcile_listed(void)
{
	struct terminal *t, *next;

	is_listed = true;
	TAILQ_FOREACH_SAFE(t, &terminals, entry, next)
		if (t->record.life.state == LIFE_ACTIVE && t->listed_in != listing &&
		    t->stray_pidfd < 0)
			follow_unlisted(t);
	ended_schedule_expiry();
}

void reconcile_loaded(void)
{
	struct terminal *t;

	/* A parent that was killed while the records were unread could not pass its children on. */
	TAILQ_FOREACH(t, &terminals, entry) {
		if (t->record.parent_id && pending_is_removal(t->record.parent_id)) {
			text_set(&t->record.parent_id, NULL);
			record_store_save(&t->record, NULL, NULL);
		}
	}
	if (is_listed)
		reconcile_listed();
	ended_retry();
}
