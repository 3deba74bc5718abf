#include "padi/input/first_input_gate.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/start.h"
#include "proto/lib/clock.h"
#include "proto/screen/render.h"

enum {
	BUILTIN_MS = 300, /* a command that has not forked by then runs inside the shell */
	PROMPT_MS = 2000, /* a start-up file that takes longer may be asking a question */
	PROMPT_SILENCE_MS = 50,
	UNKNOWN_SCREEN_MS = 10000,
};

static bool screen_is_blank(const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	size_t lines;

	if (store_read(store, 0, &copy) == 0)
		screen_render(buf_bytes(&copy.image), bytes_of(""),
		              (struct render_options){ .viewport = true }, &text, &lines);
	return strspn(buf_str(&text), "\n") == text.len;
}

/* An agent that has turned paste mode on, if it does that, and then stayed silent for long is
 * showing a screen that kolu does not know, such as a sign-in. It counts as ready, as only input
 * can dismiss it. */
static bool agent_is_ready(const struct input_snapshot *snap)
{
	terminal_observe(snap->terminal);
	const struct agent *a = terminal_agent(snap->terminal);

	return (a && a->ready) ||
	       ((snap->head.modes & SCREEN_BRACKETED_PASTE ||
	         (a && a->definition && !a->definition->awaits_paste_mode)) &&
	        snap->now_ms - snap->store->ring.last_monotonic_ms >=
	                clock_env_ms("KOLU_TEST_UNKNOWN_SCREEN_MS", UNKNOWN_SCREEN_MS) &&
	        !screen_is_blank(snap->store));
}

static bool command_has_started(struct sender *s, const struct input_snapshot *snap)
{
	if (snap->mark.finished)
		return true;
	if (!snap->mark.output)
		return false;
	if (agent_command_matches(snap->record->command))
		return agent_is_ready(snap);
	if (!s->command_seen_ms)
		s->command_seen_ms = snap->now_ms;
	terminal_observe(snap->terminal);
	return !snap->observed->root_in_foreground ||
	       snap->now_ms - s->command_seen_ms >= BUILTIN_MS;
}

/* A line editor turns paste mode on as it starts to read. */
static bool prompt_is_up(const struct input_snapshot *snap)
{
	if (record_age_ms(snap->record) >= PROMPT_MS)
		return true;
	return snap->mark.prompt &&
	       (snap->head.modes & SCREEN_BRACKETED_PASTE ||
	        snap->now_ms - snap->store->ring.last_monotonic_ms >= PROMPT_SILENCE_MS);
}

static bool root_is_starting_agent(const struct input_snapshot *snap)
{
	if (record_has_shell(snap->record) || snap->line.typed_ms ||
	    record_age_ms(snap->record) > 2 * SENDER_RETRY_MS)
		return false;
	AUTO(freep) char *line = cmdline_quote(&snap->record->argv);

	return agent_command_matches(line) && !agent_is_ready(snap);
}

int first_input_gate_check(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct terminal *t = snap->terminal;
	bool started = snap->mark.output || !record_has_shell(snap->record);

	if ((start_stage(t) == START_AWAITS_COMMAND && command_has_started(s, snap)) ||
	    (start_stage(t) == START_AWAITS_PROMPT && prompt_is_up(snap)))
		start_set_ready(t);
	if (start_stage(t) == START_READY && !root_is_starting_agent(snap))
		return 1;
	AUTO(freep) char *replaced = started ? NULL : start_explain_replacement(t);
	if (replaced) {
		start_set_ready(t);
		return FAIL(err, ERR_NOT_READY,
		            "%s, so nothing was sent; create terminals with SHELL set to the shell "
		            "that you use",
		            replaced);
	}
	return sender_retry_or_fail(
	        s, started ? "has an agent that is not ready" : "has not started its command", err);
}
