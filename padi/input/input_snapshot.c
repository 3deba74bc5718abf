#include "padi/input/input_snapshot.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/terminal/observe.h"
#include "proto/keys/typed_line.h"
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
	if (out->store) {
		out->human_keys = out->store->input.state.counts[INPUT_HUMAN];
		atomic_thread_fence(memory_order_acquire);
	}
	if (!out->store || store_read_metadata(out->store, &out->screen, &out->head) < 0) {
		terminal_explain_missing_store(t, err);
		return -1;
	}
	out->mark.prompt = out->head.metadata[SCREEN_MARK_PROMPT].offset;
	out->mark.input = out->head.metadata[SCREEN_MARK_INPUT].offset;
	out->mark.output = out->head.metadata[SCREEN_MARK_OUTPUT].offset;
	out->mark.finished = out->head.metadata[SCREEN_MARK_FINISHED].offset;
	out->line = typed_line_current(out->store, &out->head);
	if (observe) {
		terminal_observe(t);
		out->agent = terminal_agent(t);
	}
	return 0;
}

void input_snapshot_free(struct input_snapshot *snap)
{
	store_copy_free(&snap->screen);
}

bool input_snapshot_runs_command(const struct input_snapshot *snap)
{
	return snap->mark.output > snap->mark.finished;
}

char *input_snapshot_command_line(const struct input_snapshot *snap)
{
	return cmdline_from_mark(screen_metadata_text(buf_bytes(&snap->screen.image), &snap->head,
	                                              SCREEN_COMMAND_LINE));
}

bool input_snapshot_names_agent(const struct input_snapshot *snap)
{
	AUTO(freep) char *line = input_snapshot_command_line(snap);

	return agent_command_matches(line);
}

int64_t epoch_ms_of(int64_t monotonic_ms)
{
	return clock_epoch_ms() - (clock_now_ms() - monotonic_ms);
}

bool agent_shows_turn_since(const struct agent *a, uint64_t offset, int64_t ms)
{
	return a->turn_offset > offset ||
	       (a->prompt_at >= epoch_ms_of(ms) - CLOCK_SLACK_MS && !clock_is_ahead(a->prompt_at));
}

int64_t agent_state_stale_until_ms(const struct agent *a, const struct store_line *line,
                                   int64_t reaction_ms)
{
	if (!line->entered_ms || agent_shows_turn_since(a, line->entered_offset, line->entered_ms))
		return 0;
	return line->entered_ms + reaction_ms;
}

bool input_snapshot_awaits_echo(const struct input_snapshot *snap)
{
	int64_t echo_ms = snap->screen.offset > snap->line.typed_offset ? ECHO_MS : SILENT_ECHO_MS;

	return snap->line.typed_ms &&
	       snap->now_ms - snap->line.typed_ms < clock_env_ms("KOLU_TEST_ECHO_MS", echo_ms);
}

int input_snapshot_refuse_draft(const struct input_snapshot *snap, struct error *err)
{
	const char *id = snap->record->id;

	return FAIL(err, ERR_DRAFT,
	            "terminal %.8s has a half-written line, so nothing was sent; let its writer "
	            "finish, or drop it with `kolu send %.8s --key C-u`",
	            id, id);
}

struct pack input_snapshot_conditions(const struct input_snapshot *snap, bool screen)
{
	struct pack conditions = { 0 };

	pack_int(&conditions, "humanKeys", (int64_t)snap->human_keys);
	if (screen)
		pack_int(&conditions, "offset", (int64_t)snap->screen.offset);
	return conditions;
}
