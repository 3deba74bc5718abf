#include "padi/terminal/observe.h"

#include "padi/connections/kaval.h"
#include "padi/terminal/logging.h"
#include "padi/terminal/private.h"
#include "padi/terminal/program_resume.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

static void release_timer(void *timer)
{
	timer_free(timer);
}

static const struct terminal_key SENSOR_TIMER = { sizeof(struct timer), .release = release_timer };

static void on_sensor_changed(void *t)
{
	terminal_observe_soon(t);
}

static void on_agent_watch_made(void *context)
{
	struct terminal *t = context;

	agent_watch_recall(t->observed.agent, t->record.agent.process, t->record.agent.session_id);
	resume_state_expect_command(t, t->record.command, 0);
}

void terminal_observe(struct terminal *t)
{
	const struct life *life = &t->record.life;
	const struct sensor_input in = {
		.root = terminal_is_active(t) ? life->active.process : (struct process){ 0 },
		.store = terminal_store(t),
		.saved_directory = t->record.saved.directory,
		.is_ending = terminal_hangup(t),
		.needs_git = life->state != LIFE_STARTING && life->state != LIFE_EXITED,
		.changed = on_sensor_changed,
		.agent_watch_made = on_agent_watch_made,
		.context = t,
	};

	observed_update(&t->observed, &in);
	program_resume_read(t, on_sensor_changed);
}

static void on_sensor_timer(void *context)
{
	struct terminal *t = context;
	struct timer *timer = terminal_data(t, &SENSOR_TIMER);
	const struct store *store = terminal_store(t);

	if (t->record.life.state == LIFE_STARTING)
		return;
	terminal_observe(t);
	if (store && agent_watch_wants_screen(t->observed.agent) && store_is_behind(store))
		kaval_sync(t->record.id, NULL, NULL);
	if (store && t->observed.busy) {
		port_watch_note_output();
		timer_ensure(timer, store->ring.last_monotonic_ms + OBSERVED_QUIET_MS -
		                            clock_now_ms() + 1);
	}
	int64_t again_ms = resume_state_update(t, false);
	if (again_ms)
		timer_ensure(timer, again_ms);
	again_ms = program_resume_update(t, false);
	if (again_ms)
		timer_ensure(timer, again_ms);
	logging_note_output(t);
	screen_save_note_output(t);
	terminal_changed(t->record.id);
}

void terminal_observe_soon(struct terminal *t)
{
	struct timer *timer = terminal_data(t, &SENSOR_TIMER);

	if (!timer->fn)
		timer_init(timer, on_sensor_timer, t);
	timer_start(timer, 0);
}

void terminals_observe_soon(value *notification)
{
	value *ids = value_get(notification, "ids");

	for (size_t i = 0; i < value_count(ids); i++) {
		AUTO(freep) char *id = value_strdup(value_at(ids, i), NULL);
		struct terminal *t = id ? terminal_find(id) : NULL;

		if (t)
			terminal_observe_soon(t);
	}
}

void terminals_observe_all_soon(void *context UNUSED)
{
	for (struct terminal *t = NULL; (t = terminal_after(t));)
		if (terminal_is_active(t))
			terminal_observe_soon(t);
}
