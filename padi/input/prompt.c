#include "padi/input/prompt.h"

#include "padi/input/typing.h"

enum { DRAWING_MS = 50, UNMARKED_MS = 3000 };

/* The output from this offset on is the present prompt's. 0 before the first. */
static uint64_t prompt_start(const struct sight *v)
{
	return MAX(sight_mark(v, SCREEN_MARK_PROMPT), sight_mark(v, SCREEN_MARK_FINISHED));
}

bool prompt_is_left(const struct sight *v)
{
	uint64_t start = prompt_start(v);

	if (sight_runs_command(v))
		return true;
	return start && (v->line.entered_offset >= start ||
	                 (v->line.escaped && v->line.typed_offset >= start) ||
	                 (!v->member->observed.root_in_foreground &&
	                  sight_mark(v, SCREEN_MARK_INPUT) > start));
}

/* C-c can cancel the hook that marks it, and then only silence tells. */
bool prompt_is_drawn(const struct sight *v)
{
	uint64_t start = prompt_start(v);
	int64_t silent_ms = v->now_ms - v->store->ring.last_monotonic_ms;

	if (!start || !v->member->observed.root_in_foreground)
		return false;
	if (sight_mark(v, SCREEN_MARK_PROMPT) != start)
		return silent_ms >= UNMARKED_MS;
	return silent_ms >= DRAWING_MS ||
	       (v->head.modes & SCREEN_BRACKETED_PASTE && sight_mark(v, SCREEN_MARK_INPUT) > start);
}

bool prompt_awaits_echo(const struct sight *v)
{
	return v->line.typed_offset >= prompt_start(v) && sight_awaits_echo(v);
}

void prompt_encode(const struct sight *v, struct bytes command, struct buf *out)
{
	if (v->head.modes & SCREEN_BRACKETED_PASTE)
		typing_encode_paste(command, out);
	else
		buf_add(out, command.ptr, command.len);
	typing_encode_enter(&v->head, out);
}
