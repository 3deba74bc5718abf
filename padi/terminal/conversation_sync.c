/* A terminal has at most one run at a time, whose steps are:
 *
 *   1. read the settings
 *   2. on the disk thread, make the copy's folder; or remove it, which ends the run
 *   3. on another thread, update the copy
 *
 * Step 2 is queued only while the terminal exists, so it comes before the terminal's purge. */
#include "padi/terminal/conversation_sync.h"

#include <unistd.h>

#include "padi/base/disk.h"
#include "padi/base/job_queue.h"
#include "padi/base/settings.h"
#include "padi/base/state_root.h"
#include "padi/base/text.h"
#include "padi/db/record_store.h"
#include "padi/terminal/conversation_copy.h"
#include "padi/terminal/private.h"
#include "proto/lib/clock.h"
#include "proto/lib/log.h"

#define NOTICE_START "kolu has no full copy of the conversation"

enum {
	SETTLE_MS = 1000, /* an agent writes its transcript a little after it changes its phase */
	BUSY_MS = 5000,
};

struct conversation_state {
	/* As last seen. */
	char *session_id; /* NULL if there is nothing to copy */
	bool is_active;
	int64_t phase_since;

	bool was_active; /* at any time since padi started */
	bool is_running, is_due_again, has_failed;
	int64_t busy_until_ms;
	struct timer timer;
};

static void free_state(void *context)
{
	struct conversation_state *state = context;

	timer_free(&state->timer);
	free(state->session_id);
}

static struct conversation_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct conversation_state),
		                                 .release = free_state };

	return terminal_data(t, &key);
}

static int prepare_copy(void *record, struct error *err)
{
	return conversation_copy_prepare(((const struct record *)record)->id, err);
}

static int update_copy(void *record, struct error *err)
{
	return conversation_copy_update(record, err);
}

static int remove_copy(void *record, struct error *err UNUSED)
{
	conversation_copy_remove(((const struct record *)record)->id);
	return 0;
}

/* A file that was written during the purge may have kept that from deleting the folders. */
static int remove_leftovers(void *id, struct error *err UNUSED)
{
	AUTO(freep) char *folder = xasprintf("%s/turns/%s", state_root.machine, (const char *)id);

	conversation_copy_remove(id);
	rmdir(folder);
	return 0;
}

static void on_leftovers_removed(void *id, const struct error *err UNUSED)
{
	free(id);
}

static void report(struct terminal *t, const struct error *err)
{
	struct record *r = &t->record;
	AUTO(freep)
	char *notice =
	        err ? xasprintf(NOTICE_START ", which %s may delete when it is 30 days old: %s",
	                        r->agent.kind, err->message)
	            : NULL;

	if (err && !state_of(t)->has_failed)
		log_line("%s: %s", r->id, notice);
	state_of(t)->has_failed = err;
	if (terminal_is_active(t) || terminal_is_spawning(t) ||
	    (!err && !text_after(r->notice, NOTICE_START)) || !text_set(&r->notice, notice))
		return;
	record_store_save(r, NULL, NULL);
	terminal_changed(r->id);
}

static void begin_run(void *context);

/* A run's context is a copy of the terminal's record. */
static void end_run(void *context, const struct error *err)
{
	AUTO(freep) struct record *r = context;
	struct terminal *t = terminal_find(r->id);

	if (!t) {
		disk_run(remove_leftovers, on_leftovers_removed, xstrdup(r->id));
	} else {
		state_of(t)->is_running = false;
		if (state_of(t)->is_due_again)
			begin_run(t);
		else
			report(t, conversation_copy_applies(&t->record) ? err : NULL);
	}
	record_free(r);
}

static void on_prepared(void *context, const struct error *err)
{
	static struct job_queue copies = { .limit = 4 };
	struct record *r = context;

	if (err || !terminal_find(r->id))
		end_run(r, err);
	else
		job_queue_run(&copies, update_copy, end_run, r);
}

/* With `save = no`, a terminal that had stopped earlier keeps its copy, as it keeps its log. */
static void on_settings_read(void *context)
{
	struct record *r = context;
	const struct terminal *t = terminal_find(r->id);
	bool applies = conversation_copy_applies(r);

	if (t && applies && settings_get(CONFIG_HISTORY_SAVE)->on)
		disk_run(prepare_copy, on_prepared, r);
	else if (t && (!applies || state_of(t)->was_active))
		disk_run(remove_copy, end_run, r);
	else
		end_run(r, NULL);
}

static void begin_run(void *context)
{
	const struct terminal *t = context;
	struct conversation_state *state = state_of(t);

	timer_stop(&state->timer);
	state->is_due_again = state->is_running;
	if (state->is_running)
		return;
	struct record *r = xcalloc(1, sizeof *r);

	*r = record_dup(&t->record);
	state->is_running = true;
	state->busy_until_ms = clock_now_ms() + clock_env_ms("KOLU_TEST_COPY_MS", BUSY_MS);
	settings_refresh(on_settings_read, r);
}

static void follow(struct terminal *t)
{
	struct conversation_state *state = state_of(t);
	const struct agent *agent = terminal_agent(t);
	const char *session_id =
	        conversation_copy_applies(&t->record) ? t->record.agent.session_id : NULL;
	bool is_active = terminal_is_active(t), has_stopped = state->is_active && !is_active;
	bool has_new_phase = agent && agent->since != state->phase_since;
	bool has_switched = text_set(&state->session_id, session_id);

	state->is_active = is_active;
	state->was_active |= is_active;
	state->phase_since = agent ? agent->since : 0;
	if (!has_switched && !(session_id && (has_stopped || has_new_phase)))
		return;
	if (!state->timer.fn)
		timer_init(&state->timer, begin_run, t);
	if (is_active)
		timer_ensure(&state->timer, SETTLE_MS);
	else
		begin_run(t);
}

static void on_terminal_changed(const char *id)
{
	struct terminal *t = terminal_find(id);

	if (t)
		follow(t);
}

void conversation_sync_start(void)
{
	static bool is_following;
	struct terminal *t;

	if (!is_following)
		terminals_follow(on_terminal_changed);
	is_following = true;
	TERMINAL_FOREACH(t)
		follow(t);
}

void conversation_sync_now(struct terminal *t)
{
	follow(t);
	if (state_of(t)->session_id)
		begin_run(t);
}

static bool is_busy(const struct terminal *t)
{
	return state_of(t)->is_running && clock_now_ms() < state_of(t)->busy_until_ms;
}

bool conversation_sync_is_busy(const struct terminal *t)
{
	if (t)
		return is_busy(t);
	TERMINAL_FOREACH(t)
		if (is_busy(t))
			return true;
	return false;
}
