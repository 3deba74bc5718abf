#include "padi/input/input_snapshot.h"

#include "padi/base/command_line.h"
#include "padi/sensors/agents/launch.h"
#include "padi/terminal/observe.h"
#include "proto/keys/line.h"
#include "proto/lib/clock.h"

enum { ECHO_MS = 300, SILENT_ECHO_MS = 2000, CLOCK_SLACK_MS = 50 };

int input_snapshot_take(struct terminal *t, bool observe, struct input_snapshot *out,
                        struct error *err)
{
	*out = (struct input_snapshot){ .terminal = t,
		                        .record = terminal_record(t),
		                        .observed = terminal_observed(t),
		                        .store = terminal_store(t),
		                        .now_ms = clock_now_ms() };
	if (terminal_store(t)) {
		out->human_keys = terminal_store(t)->input.state.counts[INPUT_HUMAN];
		atomic_thread_fence(memory_order_acquire);
	}
	if (!terminal_store(t) || store_read_said(terminal_store(t), &out->said, &out->head) < 0) {
		terminal_explain_missing_store(t, err);
		return -1;
	}
	out->line = line_now(terminal_store(t), &out->head);
	if (observe) {
		terminal_observe(t);
		out->agent = terminal_agent(t);
	}
	return 0;
}

void input_snapshot_free(struct input_snapshot *v)
{
	store_copy_free(&v->said);
}

bool input_snapshot_runs_command(const struct input_snapshot *v)
{
	return input_snapshot_mark(v, SCREEN_MARK_OUTPUT) >
	       input_snapshot_mark(v, SCREEN_MARK_FINISHED);
}

char *input_snapshot_command_line(const struct input_snapshot *v)
{
	return command_from_mark(
	        screen_said_text(buf_bytes(&v->said.image), &v->head, SCREEN_COMMAND_LINE));
}

bool input_snapshot_names_agent(const struct input_snapshot *v)
{
	AUTO(freep) char *line = input_snapshot_command_line(v);

	return agent_is_command(line);
}

int64_t input_snapshot_epoch_ms(int64_t monotonic_ms)
{
	return clock_epoch_ms() - (clock_now_ms() - monotonic_ms);
}

bool input_snapshot_shows_turn(const struct agent *a, uint64_t offset, int64_t ms)
{
	return a->turn_offset > offset ||
	       (a->prompt_at >= input_snapshot_epoch_ms(ms) - CLOCK_SLACK_MS &&
	        !clock_is_ahead(a->prompt_at));
}

int64_t input_snapshot_doubt_ends_ms(const struct agent *a, const struct store_line *line,
                                     int64_t doubt_ms)
{
	if (!line->entered_ms ||
	    input_snapshot_shows_turn(a, line->entered_offset, line->entered_ms))
		return 0;
	return line->entered_ms + doubt_ms;
}

bool input_snapshot_awaits_echo(const struct input_snapshot *v)
{
	int64_t echo_ms = v->said.offset > v->line.typed_offset ? ECHO_MS : SILENT_ECHO_MS;

	return v->line.typed_ms &&
	       v->now_ms - v->line.typed_ms < clock_env_ms("KOLU_TEST_ECHO_MS", echo_ms);
}

int input_snapshot_refuse_draft(const struct input_snapshot *v, struct error *err)
{
	const char *id = v->record->id;

	return FAIL(err, ERR_DRAFT,
	            "terminal %.8s has a half-written line, so nothing was sent; let its writer "
	            "finish, or drop it with `kolu send %.8s --key C-u`",
	            id, id);
}

struct pack input_snapshot_conditions(const struct input_snapshot *v, bool screen)
{
	struct pack conditions = { 0 };

	pack_int(&conditions, "humanKeys", (int64_t)v->human_keys);
	if (screen)
		pack_int(&conditions, "offset", (int64_t)v->said.offset);
	return conditions;
}
