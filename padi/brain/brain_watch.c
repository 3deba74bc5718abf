#include "padi/brain/brain_watch.h"

#include "padi/base/settings.h"
#include "padi/base/text.h"
#include "padi/brain/advice.h"
#include "padi/brain/send_gate.h"
#include "padi/connections/kaval.h"
#include "padi/terminal/output_tail.h"
#include "proto/lib/clock.h"

static loop_fn poll_terminal;

static void on_input(void *context, struct kaval_answer *answer)
{
	struct brain *b = context;

	b->watch.awaits_input = false;
	if (!answer->err && b->watch.is_on)
		poll_terminal(b);
}

static void await_input(struct brain *b, uint64_t inputs)
{
	struct pack args = { 0 };

	if (b->watch.awaits_input)
		return;
	b->watch.awaits_input = true;
	pack_str(&args, "id", b->id);
	pack_int(&args, "inputs", (int64_t)inputs);
	kaval_call(VERB_PTY_AWAIT_INPUT, &args, 0, on_input, b);
}

static void poll_terminal(void *context)
{
	AUTO(screen_sample_free) struct screen_sample sample = { 0 };
	struct brain *b = context;
	struct terminal *t = terminal_find(b->id);
	const struct store *store = brain_store(b);

	if (!t) {
		brain_watch_stop(b);
		brain_note(b, "off", "the terminal was removed");
		return;
	}
	if (b->watch.pid &&
	    (!terminal_is_active(t) || record_pid(terminal_record(t)) != b->watch.pid)) {
		b->watch.pid = 0;
		b->generation++;
		send_gate_disarm(b, "its processes have ended");
		brain_changed(b);
	}
	if (!store || store->exit_info.kind != EXIT_NONE)
		return;
	uint64_t inputs = store_typed_inputs(store);
	send_gate_sync_inputs(b);
	b->watch.pid = record_pid(terminal_record(t));
	b->watch.sampler.quiet_ms = settings_get(CONFIG_BRAIN_QUIET_MS)->number;

	int64_t again_ms = screen_sample_poll(&b->watch.sampler, store, clock_now_ms(), &sample);
	/* Output is not awaited while the timer runs, so a flood costs one poll per quiet_ms. */
	if (again_ms == SCREEN_SAMPLE_IDLE)
		tail_await(t, b->watch.sampler.offset);
	else
		timer_start(&b->watch.timer, again_ms);
	await_input(b, inputs);
	if (sample.hash)
		advice_begin(b, &sample);
}

/* The present screen is read unless it has this hash. */
static void start_polling(struct brain *b, uint64_t hash)
{
	if (!b->watch.is_on) {
		terminal_listen(&b->watch.listener, b->id, poll_terminal, b);
		timer_init(&b->watch.timer, poll_terminal, b);
	}
	b->watch.is_on = true;
	b->watch.sampler.hash = hash;
	timer_start(&b->watch.timer, 0);
}

void brain_watch_start(struct brain *b, const char *goal, job_done *done, void *context)
{
	if (b->stored.goal && !streq(goal, b->stored.goal))
		send_gate_disarm(b, "the goal has changed");
	text_set(&b->stored.goal, goal);
	b->generation++;
	brain_set_problem(b, NULL);
	start_polling(b, 0);
	brain_audit(b, (struct audit_entry){ .kind = "watch" }, done, context,
	            "watching, with the goal: %s", goal);
}

void brain_watch_stop(struct brain *b)
{
	send_gate_disarm(b, "the watch has ended");
	text_set(&b->stored.goal, NULL);
	brain_set_problem(b, NULL);
	b->generation++;
	if (b->watch.is_on)
		terminal_unlisten(&b->watch.listener);
	timer_free(&b->watch.timer);
	b->watch.is_on = false;
	b->watch.pid = 0;
}

static void resume(void *context)
{
	struct brain *b = context;

	if (!b->stored.goal || b->watch.is_on)
		return;
	brain_note(b, "resumed", "padi restarted; the watch goes on, unarmed");
	brain_set_problem(b, "padi has restarted, so there is no reading until the screen changes, "
	                     "or `kolu brain watch` asks for one");
	start_polling(b, b->stored.hash);
}

static void on_stored(const char *id, struct stored_brain stored)
{
	if (!terminal_find(id)) {
		free(stored.goal);
		return;
	}
	struct brain *b = brain_get(id);

	b->stored = stored;
	if (stored.goal)
		settings_refresh(resume, b);
}

void brain_watch_restore(void)
{
	brain_db_open(on_stored);
}
