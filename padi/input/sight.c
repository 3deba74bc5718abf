#include "padi/input/sight.h"

#include "padi/base/command_line.h"
#include "padi/sensors/agents/launch.h"
#include "proto/base/clock.h"
#include "proto/keys/line.h"

enum { ECHO_MS = 300, SILENT_ECHO_MS = 2000, CLOCK_SLACK_MS = 50 };

int sight_take(struct member *m, bool observe, struct sight *out, struct error *err)
{
	*out = (struct sight){ .member = m, .store = m->store, .now_ms = clock_now_ms() };
	if (m->store) {
		out->human_keys = m->store->input.state.counts[INPUT_HUMAN];
		atomic_thread_fence(memory_order_acquire);
	}
	if (!m->store || store_read_said(m->store, &out->said, &out->head) < 0) {
		fleet_explain_blindness(m, err);
		return -1;
	}
	out->line = line_now(m->store, &out->head);
	if (observe) {
		fleet_observe(m);
		out->agent = agent_watch_get(m->observed.agent);
	}
	return 0;
}

void sight_free(struct sight *v)
{
	store_copy_free(&v->said);
}

bool sight_runs_command(const struct sight *v)
{
	return sight_mark(v, SCREEN_MARK_OUTPUT) > sight_mark(v, SCREEN_MARK_FINISHED);
}

char *sight_command_line(const struct sight *v)
{
	return command_from_mark(
	        screen_said_text(buf_bytes(&v->said.image), &v->head, SCREEN_COMMAND_LINE));
}

bool sight_names_agent(const struct sight *v)
{
	AUTO(freep) char *line = sight_command_line(v);

	return agent_is_command(line);
}

int64_t sight_epoch_ms(int64_t monotonic_ms)
{
	return clock_epoch_ms() - (clock_now_ms() - monotonic_ms);
}

bool sight_shows_turn(const struct agent *a, uint64_t offset, int64_t ms)
{
	return a->turn_offset > offset || (a->prompt_at >= sight_epoch_ms(ms) - CLOCK_SLACK_MS &&
	                                   !clock_is_ahead(a->prompt_at));
}

int64_t sight_doubt_ends_ms(const struct agent *a, const struct store_line *line, int64_t doubt_ms)
{
	if (!line->entered_ms || sight_shows_turn(a, line->entered_offset, line->entered_ms))
		return 0;
	return line->entered_ms + doubt_ms;
}

bool sight_awaits_echo(const struct sight *v)
{
	return v->line.typed_ms &&
	       v->now_ms - v->line.typed_ms <
	               (v->said.offset > v->line.typed_offset ? ECHO_MS : SILENT_ECHO_MS);
}

int sight_refuse_draft(const struct sight *v, struct error *err)
{
	const char *id = v->member->record.id;

	return FAIL(err, "draft",
	            "terminal %.8s has a half-written line, so nothing was sent; let its writer "
	            "finish, or drop it with `kolu send %.8s --key C-u`",
	            id, id);
}
