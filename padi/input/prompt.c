#include "padi/input/prompt.h"

#include <ctype.h>

#include "padi/input/typing.h"
#include "padi/link/kaval.h"
#include "padi/shell/capture.h"
#include "padi/shell/command.h"
#include "proto/keys/line.h"

enum {
	DRAWING_MS = 50,
	REDRAW_MS = 2000,
	UNMARKED_MS = 3000,
	MODE_KEYS_MAX = 3, /* that change vi's mode and show nothing, as `jj` and `i` do */
	INTERRUPTS_MAX = 2,
	LITERAL_NEXT = 0x16,
	WRITE_MS = 8000,
	EXEC_END_BYTES = 4 * KIB, /* that prompt hooks may print before the shell's own mark */
};

/* In vi's command mode, S starts inserting into an empty line. Anywhere else it is a letter, or
 * ends the sequence that an Escape has begun, and Backspace removes it. */
static const char START_INSERTING[] = "S\177";
static const char ERASE_LINE[] = "\25";

/* bash's hook says in a command's mark if the next prompt may have none of its own. Then it is up
 * once the line editor has turned paste mode on. */
static bool follows_unmarked(const struct input_snapshot *v)
{
	struct bytes mark =
	        screen_said_text(buf_bytes(&v->said.image), &v->head, SCREEN_MARK_OUTPUT);

	return input_snapshot_mark(v, SCREEN_MARK_OUTPUT) >
	               input_snapshot_mark(v, SCREEN_MARK_PROMPT) &&
	       input_snapshot_runs_command(v) && memmem(mark.ptr, mark.len, ";unmarked", 9) &&
	       v->head.modes & SCREEN_BRACKETED_PASTE && v->observed->root_in_foreground;
}

/* The output from this offset on is the present prompt's. 0 before the first. */
static uint64_t prompt_start(const struct input_snapshot *v)
{
	if (follows_unmarked(v))
		return input_snapshot_mark(v, SCREEN_MARK_OUTPUT);
	return MAX(input_snapshot_mark(v, SCREEN_MARK_PROMPT),
	           input_snapshot_mark(v, SCREEN_MARK_FINISHED));
}

bool prompt_is_left(const struct input_snapshot *v)
{
	uint64_t start = prompt_start(v);

	if (input_snapshot_runs_command(v) && !follows_unmarked(v))
		return true;
	return start && (v->line.entered_offset >= start ||
	                 (!v->observed->root_in_foreground &&
	                  input_snapshot_mark(v, SCREEN_MARK_INPUT) > start));
}

static bool has_keys(const struct input_snapshot *v)
{
	return v->line.human_characters || v->line.script_text;
}

/* Whether the shell may have more to draw: it has just written, or is not asleep. */
static bool is_still_drawing(const struct input_snapshot *v)
{
	struct process_stat shell;

	return v->now_ms - v->store->ring.last_monotonic_ms < DRAWING_MS ||
	       (process_stat(record_pid(v->record), &shell) == 0 && shell.state != 'S') ||
	       v->store->ring.head != v->said.offset;
}

/* A key that changes vi's mode can redraw the prompt, which looks like text until it is whole. */
static bool is_being_redrawn(const struct input_snapshot *v)
{
	return has_keys(v) && v->line.human_characters <= MODE_KEYS_MAX &&
	       v->now_ms - v->line.typed_ms < REDRAW_MS && is_still_drawing(v);
}

/* C-c can cancel the hook that marks it, and then only silence tells. While nothing follows the
 * mark, the shell is working out its prompt, and the line editor does not have the tty yet. */
bool prompt_is_drawn(const struct input_snapshot *v)
{
	uint64_t start = prompt_start(v);
	int64_t silent_ms = v->now_ms - v->store->ring.last_monotonic_ms;

	if (!start || !v->observed->root_in_foreground || is_being_redrawn(v))
		return false;
	if ((input_snapshot_mark(v, SCREEN_MARK_PROMPT) != start || v->said.offset == start) &&
	    !follows_unmarked(v))
		return silent_ms >= UNMARKED_MS;
	return silent_ms >= DRAWING_MS || (v->head.modes & SCREEN_BRACKETED_PASTE &&
	                                   input_snapshot_mark(v, SCREEN_MARK_INPUT) > start);
}

bool prompt_awaits_echo(const struct input_snapshot *v)
{
	return v->line.typed_offset >= prompt_start(v) && input_snapshot_awaits_echo(v);
}

bool prompt_is_due(const struct input_snapshot *v)
{
	return command_has_hook(v->observed->root_name) && prompt_start(v) && !prompt_is_left(v);
}

bool prompt_follows_exec(const struct input_snapshot *v)
{
	uint64_t from = MAX(input_snapshot_mark(v, SCREEN_MARK_OUTPUT),
	                    v->said.offset - MIN(v->said.offset, EXEC_END_BYTES));
	AUTO(buf_free) struct buf output = { 0 };

	if (!input_snapshot_runs_command(v) || prompt_is_due(v))
		return false;
	store_read_output(v->store, from, EXEC_END_BYTES, &output);
	return capture_has_end(buf_bytes(&output));
}

bool prompt_has_text(const struct input_snapshot *v)
{
	if (v->line.human_characters > MODE_KEYS_MAX ||
	    (v->line.human_characters && v->line.uncounted))
		return true;
	return has_keys(v) && (follows_unmarked(v) || !line_prompt_is_bare(v->store, &v->head));
}

/* Whether the last command asked the terminal something, whose answer it may have left unread. */
static bool follows_reply(const struct input_snapshot *v)
{
	uint64_t asked_at = v->store->input.state.replied_through;

	return v->line.entered_ms && asked_at > v->line.entered_offset &&
	       asked_at <= prompt_start(v);
}

/* Whether the line editor is still at the prompt at which the last key was typed. */
static bool stays_at_prompt(const struct input_snapshot *v)
{
	return v->head.modes & SCREEN_BRACKETED_PASTE &&
	       MAX(prompt_start(v), input_snapshot_mark(v, SCREEN_MARK_INPUT)) <=
	               v->line.typed_offset;
}

static void interrupt(const struct input_snapshot *v)
{
	struct pack args = { 0 };

	pack_str(&args, "id", v->record->id);
	pack_bin(&args, "data", bytes_of("\3"));
	pack_int(&args, "humanKeys", (int64_t)v->human_keys);
	pack_int(&args, "offset", (int64_t)v->said.offset);
	/* The same for each try until one has been typed, so that it is typed once. */
	pack_int(&args, "token", v->line.typed_ms);
	kaval_call(VERB_PTY_WRITE_IF, &args, WRITE_MS, NULL, NULL);
}

/* The line editor takes an answer for keys, which can start a search or change its mode as well as
 * leave text. Only C-c undoes all of those, and a shell that is busy at that moment can miss it. */
bool prompt_clear_replies(const struct input_snapshot *v, struct prompt_interrupts *sent)
{
	bool is_untouched = v->line.typed_offset < v->store->input.state.replied_through;
	bool was_missed = sent->count && stays_at_prompt(v) &&
	                  (sent->count < INTERRUPTS_MAX || sent->after_ms == v->line.typed_ms);

	if (!follows_reply(v) || has_keys(v) || !(is_untouched || was_missed))
		return true;
	if (is_still_drawing(v))
		return false;
	if (line_prompt_is_bare(v->store, &v->head))
		return true;
	sent->count += sent->after_ms != v->line.typed_ms;
	sent->after_ms = v->line.typed_ms;
	interrupt(v);
	return false;
}

/* bash starts each line in insert mode. zsh and fish can be set not to. */
static bool may_be_in_command_mode(const struct input_snapshot *v)
{
	const struct store_line *line = &v->store->line;

	return !streq(v->observed->root_name, "bash") || line->escaped || line->human_characters ||
	       line->script_text || line->typed_ms != line->entered_ms || follows_reply(v);
}

/* Returns whether it is pasted. A space in front keeps a line out of most histories, and fish drops
 * one inside a paste. */
static bool encode_literally(const struct input_snapshot *v, struct bytes text, struct buf *out)
{
	if (v->head.modes & SCREEN_BRACKETED_PASTE) {
		for (; text.len > 1 && *text.ptr == ' '; text = bytes_skip(text, 1))
			buf_byte(out, ' ');
		/* After an empty paste, zsh's hook keeps the next from the user's paste widget. */
		if (streq(v->observed->foreground, "zsh"))
			typing_encode_paste(bytes_of(""), out);
		typing_encode_paste(text, out);
		return true;
	}
	for (size_t i = 0; i < text.len; i++) {
		if (isascii(text.ptr[i]) && !streq(v->observed->foreground, "fish"))
			buf_byte(out, LITERAL_NEXT);
		buf_byte(out, text.ptr[i]);
	}
	return false;
}

void prompt_encode(const struct input_snapshot *v, struct bytes command, struct buf *out)
{
	if (may_be_in_command_mode(v))
		buf_puts(out, START_INSERTING);
	if (has_keys(v) || follows_reply(v)) /* in case there is text that has not shown */
		buf_puts(out, ERASE_LINE);
	encode_literally(v, command, out);
	typing_encode_enter(&v->head, out);
}

static bool has_any(struct bytes text, const char *characters)
{
	for (size_t i = 0; i < text.len; i++)
		if (strchr(characters, text.ptr[i]))
			return true;
	return false;
}

static bool has_editing_keys(struct bytes text)
{
	for (size_t i = 0; i < text.len; i++)
		if (iscntrl(text.ptr[i]) && text.ptr[i] != '\t' && text.ptr[i] != '\n')
			return true;
	return false;
}

/* Of a shell without the hook. Just after an Enter, paste mode may still be that of the last line.
 */
static bool line_editor_reads(const struct input_snapshot *v)
{
	return command_has_hook(v->observed->foreground) &&
	       v->head.modes & SCREEN_BRACKETED_PASTE &&
	       (v->line.escaped || (v->said.offset > v->line.entered_offset &&
	                            v->now_ms - v->store->ring.last_monotonic_ms >= DRAWING_MS));
}

bool prompt_encode_text(const struct input_snapshot *v, struct bytes text, value *paste,
                        struct buf *out, bool *pasted_out)
{
	const char *program = v->observed->foreground;
	bool is_marked = prompt_is_due(v) && prompt_is_drawn(v);
	bool is_empty = is_marked ? !prompt_has_text(v) : !has_keys(v);

	if (!is_marked && !line_editor_reads(v))
		return false;
	if (is_empty && (is_marked ? may_be_in_command_mode(v) : v->line.escaped))
		buf_puts(out, START_INSERTING);
	if (is_empty && is_marked && follows_reply(v))
		buf_puts(out, ERASE_LINE);
	/* fish escapes these in what is pasted after an opening quote. */
	if (paste || has_editing_keys(text) ||
	    (streq(program, "fish") && !(is_marked && is_empty) && has_any(text, "'\\")))
		return false;
	*pasted_out = encode_literally(v, text, out);
	return true;
}

int prompt_run(struct terminal *t, const char *command, kaval_done *done, void *context,
               struct error *err)
{
	enum { RUN_MS = 8000 };
	AUTO(input_snapshot_free) struct input_snapshot v = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	if (input_snapshot_take(t, false, &v, err) < 0)
		return -1;
	if (prompt_is_left(&v) || !prompt_is_drawn(&v) || prompt_awaits_echo(&v))
		return 0;
	if (prompt_has_text(&v))
		return input_snapshot_refuse_draft(&v, err);
	struct pack args = input_snapshot_conditions(&v, true);

	prompt_encode(&v, bytes_of(command), &keys);
	pack_str(&args, "id", terminal_id(t));
	pack_bin(&args, "data", buf_bytes(&keys));
	pack_int(&args, "token", id_new_token());
	kaval_call(VERB_PTY_WRITE_IF, &args, RUN_MS, done, context);
	return 1;
}
