#include "padi/terminal/lifecycle.h"

#include "padi/base/boot.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/join.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

static const struct exit_info NOT_SEEN = { EXIT_NONE, 0 };

/* What has exited by itself is not resumed. */
static void forget_if_exited(struct record *r)
{
	if (r->life.state != LIFE_EXITED)
		return;
	saved_agent_free(&r->agent);
	saved_program_free(&r->program);
}

static void enter_state(struct terminal *t, struct life life)
{
	t->record.life = life;
	screen_save_set_final(t, record_has_final_screen(&t->record));
	terminal_observe(t);
	join_save(&t->record, &t->observed);
	forget_if_exited(&t->record);
	record_store_save(&t->record, NULL, NULL);
}

static void end_process(struct terminal *t, int32_t pid, struct exit_info exit_info)
{
	int64_t now = clock_epoch_ms();
	struct life life = { LIFE_EXITED, .exited = { pid, now, exit_info, false } };
	enum hangup why =
	        terminal_hangup(t) ? terminal_hangup(t) : hangup_journal_reason(t->record.id, pid);

	if (terminal_store(t))
		observed_read_screen(&t->observed, terminal_store(t));
	if (why == HANGUP_SLEEP)
		life = (struct life){ LIFE_SLEEPING, .sleeping = { pid, now } };
	else if (why == HANGUP_PARK) /* with no status, so that no window takes it for an exit */
		life = (struct life){ LIFE_PARKED, .parked = { pid, now, NOT_SEEN, true } };
	else if (exit_info.kind == EXIT_NONE ||
	         (!why && (exit_cause_is_external(&t->record, &t->observed, exit_info) ||
	                   (t->record.program.name && resume_state_is_shutting_down()))))
		life = (struct life){ LIFE_PARKED, .parked = { pid, now, exit_info, false } };
	/* Only its leader can start a pane's program, so `restore` must not bring it back. */
	if (life.state == LIFE_PARKED && t->record.launch == LAUNCH_PANE) {
		exit_info.kind = exit_info.kind == EXIT_NONE ? EXIT_NOT_KNOWN : exit_info.kind;
		life = (struct life){ LIFE_EXITED, .exited = { pid, now, exit_info, false } };
	}
	enter_state(t, life);
}

static bool end_is_recorded(const struct record *r, int32_t pid)
{
	return record_pid(r) == pid && r->life.state != LIFE_ACTIVE;
}

void lifecycle_report(struct terminal *t, struct process root, struct exit_info exit_info)
{
	if (exit_info.kind != EXIT_NONE) {
		if (!end_is_recorded(&t->record, root.pid))
			end_process(t, root.pid, exit_info);
		else if (record_has_final_screen(&t->record))
			screen_save_set_final(t, true);
		ended_save_screen(t);
	} else if (!terminal_is_active(t)) {
		struct life life = { LIFE_ACTIVE, .active.process = root };

		id_copy(life.active.boot_id, boot_id());
		ended_cancel(t);
		enter_state(t, life);
	}
}

void lifecycle_reset(struct terminal *t)
{
	terminal_forget_process(t);
	t->record.life = (struct life){ .state = LIFE_STARTING };
}

void lifecycle_park(struct terminal *t)
{
	end_process(t, record_pid(&t->record), NOT_SEEN);
	ended_save_screen(t);
	terminal_changed(t->record.id);
}

void lifecycle_park_earlier_boot(void)
{
	struct terminal *t;

	TERMINAL_FOREACH(t) {
		const struct life *life = &t->record.life;

		if (life->state == LIFE_ACTIVE && *boot_id() && *life->active.boot_id &&
		    !streq(life->active.boot_id, boot_id()))
			lifecycle_park(t);
	}
}

void lifecycle_merge(struct terminal *t, struct record *stored)
{
	if (terminal_is_active(t) || !end_is_recorded(stored, record_pid(&t->record)))
		stored->life = t->record.life;
	record_free(&t->record);
	t->record = *stored;
	*stored = (struct record){ 0 };
	if (record_has_final_screen(&t->record))
		screen_save_set_final(t, true);
	forget_if_exited(&t->record);
	/* The sensors' next run makes a new agent watch, from the record's conversation. */
	agent_watch_free(t->observed.agent);
	t->observed.agent = NULL;
	terminal_observe_soon(t);
}

void lifecycle_set_hangup(struct terminal *t, enum hangup why)
{
	if (terminal_is_active(t))
		t->record.life.active.hangup = why;
	/* A sleep or a parking has saved the screen already. HANGUP_NONE resumes saving. */
	if (why != HANGUP_KILL)
		screen_save_set_final(t, why != HANGUP_NONE);
}

struct parked_sleep {
	char id[ID_SIZE];
	struct life before;
	job_done *done;
	void *context;
};

static void on_sleep_saved(void *context, const struct error *err)
{
	AUTO(freep) struct parked_sleep *s = context;
	struct terminal *t = terminal_find(s->id);

	if (err && t && t->record.life.state == LIFE_SLEEPING) {
		t->record.life = s->before;
		terminal_observe_soon(t);
	}
	s->done(s->context, err);
}

void lifecycle_sleep_parked(struct terminal *t, job_done *done, void *context)
{
	struct parked_sleep *s = xcalloc(1, sizeof *s);
	struct record *r = &t->record;

	*s = (struct parked_sleep){ .before = r->life, .done = done, .context = context };
	id_copy(s->id, r->id);
	r->life = (struct life){ LIFE_SLEEPING, .sleeping = { record_pid(r), clock_epoch_ms() } };
	terminal_observe_soon(t);
	record_store_save(r, on_sleep_saved, s);
}

/* A program that its user saw being killed counts as exited. A shell, or what can be resumed,
 * stays parked, as a shutdown may have killed it. */
void lifecycle_acknowledge(struct terminal *t)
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
	ended_release_if_saved(t);
}
