#include "padi/input/gate.h"

#include "padi/base/command_line.h"
#include "padi/sensors/agents/launch.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/start.h"
#include "proto/screen/render.h"

enum {
	BUILTIN_MS = 300, /* a command that has not forked by then runs inside the shell */
	PROMPT_MS = 2000, /* a start-up file that takes longer may be asking a question */
	PROMPT_SILENCE_MS = 50,
	UNFAMILIAR_MS = 10000,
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

/* One that takes pastes and has long been still shows a screen that we do not know, such as a
 * sign-in. Only keys can get it past that. */
static bool agent_is_ready(const struct input_snapshot *v)
{
	terminal_observe(v->terminal);
	const struct agent *a = terminal_agent(v->terminal);

	return (a && a->ready) || (v->head.modes & SCREEN_BRACKETED_PASTE &&
	                           v->now_ms - v->store->ring.last_monotonic_ms >= UNFAMILIAR_MS &&
	                           !screen_is_blank(v->store));
}

static bool command_has_taken_over(struct sender *s, const struct input_snapshot *v)
{
	struct terminal *t = v->terminal;

	if (input_snapshot_mark(v, SCREEN_MARK_FINISHED))
		return true;
	if (!input_snapshot_mark(v, SCREEN_MARK_OUTPUT))
		return false;
	if (agent_is_command(terminal_record(t)->command))
		return agent_is_ready(v);
	if (!s->command_seen_ms)
		s->command_seen_ms = v->now_ms;
	terminal_observe(t);
	return !terminal_observed(t)->root_in_foreground ||
	       v->now_ms - s->command_seen_ms >= BUILTIN_MS;
}

/* A line editor turns paste mode on as it starts to read. */
static bool prompt_is_up(const struct input_snapshot *v)
{
	if (record_age_ms(v->record) >= PROMPT_MS)
		return true;
	return input_snapshot_mark(v, SCREEN_MARK_PROMPT) &&
	       (v->head.modes & SCREEN_BRACKETED_PASTE ||
	        v->now_ms - v->store->ring.last_monotonic_ms >= PROMPT_SILENCE_MS);
}

static bool root_is_starting_agent(const struct input_snapshot *v)
{
	const struct terminal *t = v->terminal;

	if (record_has_shell(terminal_record(t)) || v->line.typed_ms ||
	    record_age_ms(terminal_record(t)) > 2 * SENDER_STALL_MS)
		return false;
	AUTO(freep) char *line = command_quote(&terminal_record(t)->argv);

	return agent_is_command(line) && !agent_is_ready(v);
}

int gate_pass(struct sender *s, const struct input_snapshot *v, struct error *err)
{
	struct terminal *t = v->terminal;
	bool started =
	        input_snapshot_mark(v, SCREEN_MARK_OUTPUT) || !record_has_shell(terminal_record(t));

	if ((start_stage(t) == START_AWAITS_COMMAND && command_has_taken_over(s, v)) ||
	    (start_stage(t) == START_AWAITS_PROMPT && prompt_is_up(v)))
		start_set_ready(t);
	if (start_stage(t) == START_READY && !root_is_starting_agent(v))
		return 1;
	AUTO(freep) char *replaced = started ? NULL : start_explain_replacement(t);
	if (replaced) {
		start_set_ready(t);
		return FAIL(err, ERR_NOT_READY,
		            "%s, so nothing was sent; create terminals with SHELL set to the shell "
		            "that you use",
		            replaced);
	}
	return sender_stall(
	        s, started ? "has an agent that is not ready" : "has not started its command", err);
}
