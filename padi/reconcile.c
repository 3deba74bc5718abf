#include "padi/reconcile.h"

#include "padi/authored/ledger.h"
#include "padi/base/boot.h"
#include "padi/base/text.h"
#include "padi/ended.h"
#include "padi/hangup.h"
#include "padi/join.h"
#include "padi/pending.h"
#include "padi/pulse.h"
#include "padi/restore/fate.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/store/reader.h"

static uint64_t listing;
static bool is_listed; /* that listing is complete */

static void change_life(struct member *m, struct life life)
{
	m->record.life = life;
	m->hangup = HANGUP_NONE;
	fleet_stop_watching_stray(m);
	fleet_observe(m);
	join_save(&m->record, &m->observed);
	if (life.state == LIFE_EXITED)
		saved_agent_free(&m->record.agent);
	ledger_save(&m->record, NULL, NULL);
}

/* ending is ENDING_NONE if kaval did not see it. */
static void end_life(struct member *m, int32_t pid, struct ending ending)
{
	int64_t now = clock_epoch_ms();
	enum hangup why = m->hangup ? m->hangup : pending_action(m->record.id, pid);

	if (m->store)
		observe_screen(m->store, &m->observed);
	m->screen_is_final = why == HANGUP_SLEEP || why == HANGUP_PARK;
	if (why == HANGUP_SLEEP)
		change_life(m, (struct life){ LIFE_SLEEPING, .sleeping = { pid, now } });
	else if (why == HANGUP_PARK) /* with no status, so no window takes it for an exit */
		change_life(m, (struct life){ LIFE_PARKED,
		                              .parked = { pid, now, { ENDING_NONE, 0 }, true } });
	else if (ending.kind == ENDING_NONE ||
	         (!why && fate_is_cut_off(&m->record, &m->observed, ending)))
		change_life(m, (struct life){ LIFE_PARKED, .parked = { pid, now, ending, false } });
	else
		change_life(m, (struct life){ LIFE_EXITED, .exited = { pid, now, ending, false } });
}

static void park(void *context)
{
	struct member *m = context;
	char id[ID_SIZE];

	id_copy(id, m->record.id);
	end_life(m, record_pid(&m->record), (struct ending){ ENDING_NONE, 0 });
	ended_archive(m);
	fleet_changed(id);
}

static bool end_is_known(const struct record *r, int32_t pid)
{
	return record_pid(r) == pid && r->life.state != LIFE_ACTIVE;
}

/* The terminal was adopted while its record could not be read. kaval has told of its life since,
 * and all else is the record's. */
static void merge(struct member *m, struct record *stored)
{
	struct life life = m->record.life;
	bool end_was_known =
	        life.state != LIFE_ACTIVE && end_is_known(stored, record_pid(&m->record));

	record_free(&m->record);
	m->record = *stored;
	*stored = (struct record){ 0 };
	if (!end_was_known)
		m->record.life = life;
	m->screen_is_final |= record_has_final_screen(&m->record);
	if (m->record.life.state == LIFE_EXITED)
		saved_agent_free(&m->record.agent);
	agent_watch_free(m->observed.agent);
	port_watch_free(m->observed.ports);
	m->observed.agent = NULL; /* to start again from the conversation that the record knows */
	m->observed.ports = NULL;
	pulse_stir(m);
}

void reconcile_stored(struct record *r)
{
	struct member *adopted = fleet_find(r->id);

	if (adopted)
		merge(adopted, r);
	else if (!pending_is_removal(r->id))
		fleet_add(r);
}

void reconcile_boot(void)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry) {
		const struct life *life = &m->record.life;

		if (life->state == LIFE_ACTIVE && *boot_id() && *life->active.boot_id &&
		    !streq(life->active.boot_id, boot_id()))
			park(m);
	}
}

static struct member *adopt(const char *id)
{
	struct record r = { .launch = LAUNCH_ADOPTED, .created_at = clock_epoch_ms() };

	r.launched_at = r.created_at;
	id_copy(r.id, id);
	return fleet_add(&r);
}

void reconcile_terminal(value *state, int *fd)
{
	AUTO(freep) char *id = value_strdup(state, "id");
	if (!id || !id_valid(bytes_of(id)))
		return;
	struct process process = { (int32_t)value_int(state, "pid", 0), 0,
		                   (uint64_t)value_int(state, "startTicks", 0) };
	struct ending ending = value_ending(state, "exit");
	struct member *known = fleet_find(id);
	bool was_killed = !known && pending_is_removal(id);
	struct store *store;

	if (was_killed && (ending.kind != ENDING_NONE || process_gone(process)))
		return;
	struct member *m = known ? known : adopt(id);

	m->listed_in = listing;
	fleet_stop_watching_stray(m);
	/* A record from a backup may tell of an earlier life. */
	if (m->record.life.state == LIFE_ACTIVE && record_pid(&m->record) != process.pid) {
		fleet_renew(m);
		m->record.life = (struct life){ .state = LIFE_STARTING };
	}
	/* Mapped anew each time, as a new worker may have moved to a new store. */
	int rc = store_map(*fd, false, &store);
	m->map_errno = -rc;
	if (rc == 0) {
		fleet_drop_store(m);
		m->store = store;
	} else {
		log_line("%s: cannot map its screen store: %s", id, strerror(-rc));
	}

	if (ending.kind == ENDING_NONE && m->record.life.state != LIFE_ACTIVE) {
		struct life life = { LIFE_ACTIVE, .active.process = process };

		id_copy(life.active.boot_id, boot_id());
		watch_free(&m->release_timer);
		m->last_screen = LAST_SCREEN_NONE;
		m->screen_is_final = false;
		change_life(m, life);
	} else if (ending.kind != ENDING_NONE) {
		if (!end_is_known(&m->record, process.pid))
			end_life(m, process.pid, ending);
		else if (record_has_final_screen(&m->record))
			m->screen_is_final = true;
		ended_archive(m);
	}
	if (was_killed) /* by a record that knew nothing of this process */
		hangup_terminal(m, HANGUP_KILL, NULL, NULL);
	pulse_stir(m);
	fleet_changed(id);
}

void reconcile_listing(void)
{
	is_listed = false;
	listing++;
}

static void follow_unlisted(struct member *m)
{
	struct process process = m->record.life.active.process;

	if (process_gone(process)) {
		park(m);
		return;
	}
	m->stray_pidfd = process_open(process);
	if (m->stray_pidfd >= 0) {
		watch_init(&m->stray_exit, m->stray_pidfd, EV_READ, park, m);
		watch_set(&m->stray_exit, true);
	}
}

void reconcile_listed(void)
{
	struct member *m, *next;

	is_listed = true;
	TAILQ_FOREACH_SAFE(m, &fleet, entry, next)
		if (m->record.life.state == LIFE_ACTIVE && m->listed_in != listing &&
		    m->stray_pidfd < 0)
			follow_unlisted(m);
	ended_schedule_expiry();
}

void reconcile_loaded(void)
{
	struct member *m;

	/* A parent that was killed while the records were unread could not pass its children on. */
	TAILQ_FOREACH(m, &fleet, entry) {
		if (m->record.parent_id && pending_is_removal(m->record.parent_id)) {
			text_set(&m->record.parent_id, NULL);
			ledger_save(&m->record, NULL, NULL);
		}
	}
	if (is_listed)
		reconcile_listed();
	ended_retry();
}
