#include "padi/brain/follow.h"

#include "padi/base/settings.h"
#include "padi/base/text.h"
#include "padi/brain/advice.h"
#include "padi/brain/gate.h"
#include "padi/link/kaval.h"
#include "padi/terminal/output_tail.h"
#include "proto/lib/clock.h"

enum { BURST_MS = 10000 }; /* input of one kind within this time is one event */

static void note_input(struct brain *b, const char *kind, const char *text)
{
	if (!same_text(b->follow.last_kind, kind) || clock_now_ms() - b->follow.last_ms > BURST_MS)
		brain_note(b, kind, "%s", text);
}

void follow_inputs(struct brain *b)
{
	const struct store *store = brain_store(b);
	if (!store)
		return;
	uint64_t human = store->input.state.counts[INPUT_HUMAN],
	         script = store->input.state.counts[INPUT_SCRIPT];

	if (human != b->follow.human_inputs && b->follow.pid)
		note_input(b, "typed", "a person typed");
	b->follow.human_inputs = human;
	if (human != b->gate.human_inputs)
		gate_disarm(b, "a person typed");
	/* kaval counts the gate's own keys as a script's, so this waits until the gate knows of
	 * them. */
	if (b->gate.is_sending)
		return;
	if (script > b->follow.script_inputs && b->follow.pid)
		note_input(b, "script", "a script sent input");
	b->follow.script_inputs = script;
}

static void look(void *context);

static void on_input(void *context, struct kaval_answer *answer)
{
	struct brain *b = context;

	b->follow.awaits_input = false;
	if (!answer->err && b->follow.is_on)
		look(b);
}

static void await_input(struct brain *b, uint64_t inputs)
{
	struct pack args = { 0 };

	if (b->follow.awaits_input)
		return;
	b->follow.awaits_input = true;
	pack_str(&args, "id", b->id);
	pack_int(&args, "inputs", (int64_t)inputs);
	kaval_call(VERB_PTY_AWAIT_INPUT, &args, 0, on_input, b);
}

static void leave_process(struct brain *b)
{
	b->follow.pid = 0;
	b->episode++;
	gate_disarm(b, "its processes have ended");
	brain_changed(b);
}

static void look(void *context)
{
	AUTO(glance_free) struct glance news = { 0 };
	struct brain *b = context;
	struct terminal *t = terminal_find(b->id);
	const struct store *store = brain_store(b);

	if (!t) {
		follow_stop(b);
		brain_note(b, "off", "the terminal was removed");
		return;
	}
	if (b->follow.pid &&
	    (!terminal_is_active(t) || record_pid(terminal_record(t)) != b->follow.pid))
		leave_process(b);
	if (!store || store->ending.kind != ENDING_NONE)
		return;
	uint64_t inputs = store_typed_inputs(store);
	follow_inputs(b);
	b->follow.pid = record_pid(terminal_record(t));
	b->follow.watcher.quiet_ms = settings_get(CONFIG_BRAIN_QUIET_MS)->number;

	int64_t again_ms = watcher_look(&b->follow.watcher, store, clock_now_ms(), &news);
	/* Output is not awaited while the timer runs, so a flood costs a look each quiet_ms. */
	if (again_ms == WATCHER_RESTS)
		tail_await(t, b->follow.watcher.offset);
	else
		timer_start(&b->follow.timer, again_ms);
	await_input(b, inputs);
	if (news.hash)
		advice_begin(b, &news);
}

void follow_start(struct brain *b)
{
	if (!b->follow.is_on) {
		terminal_listen(&b->follow.listener, b->id, look, b);
		timer_init(&b->follow.timer, look, b);
	}
	b->follow.is_on = true;
	b->follow.watcher.hash = b->standing.hash;
	timer_start(&b->follow.timer, 0);
}

void follow_stop(struct brain *b)
{
	gate_disarm(b, "the watch has ended");
	free(b->standing.goal);
	b->standing.goal = NULL;
	brain_set_problem(b, NULL);
	b->episode++;
	if (b->follow.is_on)
		terminal_unlisten(&b->follow.listener);
	timer_free(&b->follow.timer);
	b->follow.is_on = false;
	b->follow.pid = 0;
}

static void resume(void *context)
{
	struct brain *b = context;

	if (!b->standing.goal || b->follow.is_on)
		return;
	brain_note(b, "resumed", "padi restarted; the watch goes on, unarmed");
	brain_set_problem(b, "padi has restarted, so there is no reading until the screen changes, "
	                     "or `kolu brain watch` asks for one");
	follow_start(b);
}

static void on_stored(const char *id, struct standing standing)
{
	if (!terminal_find(id)) {
		free(standing.goal);
		return;
	}
	struct brain *b = brain_of(id);

	b->standing = standing;
	if (standing.goal)
		settings_refresh(resume, b);
}

void follow_start_stored(const char *machine_folder)
{
	brain_db_open(machine_folder, on_stored);
}
