#include "padi/input/shell_prompt.h"

#include <ctype.h>

#include "padi/connections/kaval.h"
#include "padi/input/typing_encoder.h"
#include "padi/shell/exec_capture.h"
#include "padi/shell/shell_start.h"
#include "proto/keys/typed_line.h"

enum {
	DRAWING_MS = 50,
	REDRAW_MS = 2000,
	UNMARKED_MS = 3000,
	MODE_KEYS_MAX = 3, /* keys that only change vi's mode, as `jj` and `i` do */
	INTERRUPTS_MAX = 2,
	LITERAL_NEXT = 0x16,
	WRITE_MS = 8000,
	EXEC_END_BYTES = 4 * KIB, /* what prompt hooks may print before the shell's mark */
};

/* In vi's command mode, S starts inserting into an empty line. Anywhere else it is a letter, or
 * ends the sequence that an Escape has begun, and Backspace removes it. */
static const char START_INSERTING[] = "S\177";
static const char ERASE_LINE[] = "\25";

/* bash's hook adds `unmarked` to a command's mark if the next prompt may have no marks of its own.
 * Such a prompt is known to be up when the line editor has turned paste mode on. */
static bool follows_unmarked(const struct input_snapshot *snap)
{
	struct bytes mark = screen_metadata_text(buf_bytes(&snap->screen.image), &snap->head,
	                                         SCREEN_MARK_OUTPUT);

	return snap->mark.output > snap->mark.prompt && input_snapshot_runs_command(snap) &&
	       memmem(mark.ptr, mark.len, ";unmarked", 9) &&
	       snap->head.modes & SCREEN_BRACKETED_PASTE && snap->observed->root_in_foreground;
}

/* The output from this offset on is the present prompt's. 0 before the first. */
static uint64_t prompt_start(const struct input_snapshot *snap)
{
	if (follows_unmarked(snap))
		return snap->mark.output;
	return MAX(snap->mark.prompt, snap->mark.finished);
}

bool shell_prompt_is_left(const struct input_snapshot *snap)
{
	uint64_t start = prompt_start(snap);

	if (input_snapshot_runs_command(snap) && !follows_unmarked(snap))
		return true;
	return start && (snap->line.entered_offset >= start ||
	                 (!snap->observed->root_in_foreground && snap->mark.input > start));
}

static bool has_keys(const struct input_snapshot *snap)
{
	return snap->line.human_characters || snap->line.script_text;
}

/* Whether the shell may have more to draw: it has just written, or is not asleep. */
static bool is_still_drawing(const struct input_snapshot *snap)
{
	struct process_stat shell;

	return snap->now_ms - snap->store->ring.last_monotonic_ms < DRAWING_MS ||
	       (process_stat(record_pid(snap->record), &shell) == 0 && shell.state != 'S') ||
	       snap->store->ring.head != snap->screen.offset;
}

/* A key that changes vi's mode can redraw the prompt, which looks like text until it is whole. */
static bool is_being_redrawn(const struct input_snapshot *snap)
{
	return has_keys(snap) && snap->line.human_characters <= MODE_KEYS_MAX &&
	       snap->now_ms - snap->line.typed_ms < REDRAW_MS && is_still_drawing(snap);
}

/* C-c can cancel the hook that marks the prompt, and then only a long silence shows that it is up.
 * That silence is also needed while no output follows the mark, as the prompt is being computed. */
bool shell_prompt_is_drawn(const struct input_snapshot *snap)
{
	uint64_t start = prompt_start(snap);
	int64_t silent_ms = snap->now_ms - snap->store->ring.last_monotonic_ms;

	if (!start || !snap->observed->root_in_foreground || is_being_redrawn(snap))
		return false;
	if ((snap->mark.prompt != start || snap->screen.offset == start) && !follows_unmarked(snap))
		return silent_ms >= UNMARKED_MS;
	return silent_ms >= DRAWING_MS ||
	       (snap->head.modes & SCREEN_BRACKETED_PASTE && snap->mark.input > start);
}

bool shell_prompt_awaits_echo(const struct input_snapshot *snap)
{
	return snap->line.typed_offset >= prompt_start(snap) && input_snapshot_awaits_echo(snap);
}

bool shell_prompt_is_due(const struct input_snapshot *snap)
{
	return shell_has_hook(snap->observed->root_name) && prompt_start(snap) &&
	       !shell_prompt_is_left(snap);
}

bool shell_prompt_follows_exec(const struct input_snapshot *snap)
{
	uint64_t from = MAX(snap->mark.output,
	                    snap->screen.offset - MIN(snap->screen.offset, EXEC_END_BYTES));
	AUTO(buf_free) struct buf output = { 0 };

	if (!input_snapshot_runs_command(snap) || shell_prompt_is_due(snap))
		return false;
	store_read_output(snap->store, from, EXEC_END_BYTES, &output);
	return capture_has_end(buf_bytes(&output));
}

bool shell_prompt_has_text(const struct input_snapshot *snap)
{
	if (snap->line.human_characters > MODE_KEYS_MAX ||
	    (snap->line.human_characters && snap->line.uncounted))
		return true;
	return has_keys(snap) &&
	       (follows_unmarked(snap) || !typed_line_prompt_is_empty(snap->store, &snap->head));
}

/* Whether the last command sent the terminal a query, whose reply it may have left unread. */
static bool follows_reply(const struct input_snapshot *snap)
{
	uint64_t asked_at = snap->store->input.state.replied_through;

	return snap->line.entered_ms && asked_at > snap->line.entered_offset &&
	       asked_at <= prompt_start(snap);
}

/* Whether the line editor is still at the prompt at which the last key was typed. */
static bool stays_at_prompt(const struct input_snapshot *snap)
{
	return snap->head.modes & SCREEN_BRACKETED_PASTE &&
	       MAX(prompt_start(snap), snap->mark.input) <= snap->line.typed_offset;
}

static void write_if_unchanged(const struct input_snapshot *snap, struct bytes keys, int64_t token,
                               kaval_done *done, void *context)
{
	struct pack args = input_snapshot_conditions(snap, true);

	pack_str(&args, "id", snap->record->id);
	pack_bin(&args, "data", keys);
	pack_int(&args, "token", token);
	kaval_call(VERB_PTY_WRITE_IF, &args, WRITE_MS, done, context);
}

/* The line editor reads such a reply as keys, which can start a search or change its mode as well
 * as leave text. Only C-c undoes all of those. A shell that is busy can miss a C-c, so it may be
 * repeated. */
bool shell_prompt_clear_replies(const struct input_snapshot *snap,
                                struct shell_prompt_interrupts *sent)
{
	bool is_untouched = snap->line.typed_offset < snap->store->input.state.replied_through;
	bool was_missed = sent->count && stays_at_prompt(snap) &&
	                  (sent->count < INTERRUPTS_MAX || sent->after_ms == snap->line.typed_ms);

	if (!follows_reply(snap) || has_keys(snap) || !(is_untouched || was_missed))
		return true;
	if (is_still_drawing(snap))
		return false;
	if (typed_line_prompt_is_empty(snap->store, &snap->head))
		return true;
	sent->count += sent->after_ms != snap->line.typed_ms;
	sent->after_ms = snap->line.typed_ms;
	/* The token stays the same until a C-c has been typed, so that repeated calls type one. */
	write_if_unchanged(snap, bytes_of("\3"), snap->line.typed_ms, NULL, NULL);
	return false;
}

bool shell_prompt_drop_stray_text(const struct input_snapshot *snap)
{
	if (!snap->line.held || snap->line.human_characters || !shell_prompt_is_due(snap))
		return false;
	if (shell_prompt_is_drawn(snap) && !is_still_drawing(snap))
		write_if_unchanged(snap, bytes_of("\3"), snap->line.typed_ms, NULL, NULL);
	return true;
}

/* bash starts each line in insert mode. zsh and fish can be set not to. */
static bool may_be_in_command_mode(const struct input_snapshot *snap)
{
	const struct store_line *line = &snap->store->line;

	return !streq(snap->observed->root_name, "bash") || line->escaped ||
	       line->human_characters || line->script_text || line->typed_ms != line->entered_ms ||
	       follows_reply(snap);
}

/* Returns whether it is pasted. A space in front keeps a line out of most histories, and fish drops
 * one inside a paste. */
static bool encode_literally(const struct input_snapshot *snap, struct bytes text, struct buf *out)
{
	if (snap->head.modes & SCREEN_BRACKETED_PASTE) {
		for (; text.len > 1 && *text.ptr == ' '; text = bytes_skip(text, 1))
			buf_byte(out, ' ');
		/* After an empty paste, zsh's hook bypasses the user's paste widget once. */
		if (streq(snap->observed->foreground, "zsh"))
			typing_encode_paste(bytes_of(""), out);
		typing_encode_paste(text, out);
		return true;
	}
	for (size_t i = 0; i < text.len; i++) {
		if (isascii(text.ptr[i]) && !streq(snap->observed->foreground, "fish"))
			buf_byte(out, LITERAL_NEXT);
		buf_byte(out, text.ptr[i]);
	}
	return false;
}

void shell_prompt_encode(const struct input_snapshot *snap, struct bytes command, struct buf *out)
{
	if (may_be_in_command_mode(snap))
		buf_puts(out, START_INSERTING);
	if (has_keys(snap) || follows_reply(snap)) /* in case there is text that has not shown */
		buf_puts(out, ERASE_LINE);
	encode_literally(snap, command, out);
	typing_encode_key("Enter", &snap->head, out);
}

static bool has_editing_keys(struct bytes text)
{
	for (size_t i = 0; i < text.len; i++)
		if (iscntrl(text.ptr[i]) && text.ptr[i] != '\t' && text.ptr[i] != '\n')
			return true;
	return false;
}

/* Whether the line editor of a shell without the hook is reading. Just after an Enter, paste mode
 * may still be left on from the last line. */
static bool line_editor_reads(const struct input_snapshot *snap)
{
	return shell_has_hook(snap->observed->foreground) &&
	       snap->head.modes & SCREEN_BRACKETED_PASTE &&
	       (snap->line.escaped ||
	        (snap->screen.offset > snap->line.entered_offset &&
	         snap->now_ms - snap->store->ring.last_monotonic_ms >= DRAWING_MS));
}

bool shell_prompt_encode_text(const struct input_snapshot *snap, struct bytes text, value *paste,
                              struct buf *out, bool *pasted_out)
{
	const char *program = snap->observed->foreground;
	bool is_marked = shell_prompt_is_due(snap) && shell_prompt_is_drawn(snap);
	bool is_empty = is_marked ? !shell_prompt_has_text(snap) : !has_keys(snap);

	if (!is_marked && !line_editor_reads(snap))
		return false;
	if (is_empty && (is_marked ? may_be_in_command_mode(snap) : snap->line.escaped))
		buf_puts(out, START_INSERTING);
	if (is_empty && is_marked && follows_reply(snap))
		buf_puts(out, ERASE_LINE);
	/* fish escapes quotes and backslashes in what is pasted after an opening quote. */
	if (paste || has_editing_keys(text) ||
	    (streq(program, "fish") && !(is_marked && is_empty) &&
	     (memchr(text.ptr, '\'', text.len) || memchr(text.ptr, '\\', text.len))))
		return false;
	*pasted_out = encode_literally(snap, text, out);
	return true;
}

int shell_prompt_run(struct terminal *t, const char *command, kaval_done *done, void *context,
                     struct error *err)
{
	AUTO(input_snapshot_free) struct input_snapshot snap = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	if (input_snapshot_take(t, true, &snap, err) < 0)
		return -1;
	if (shell_prompt_is_left(&snap) || !shell_prompt_is_drawn(&snap) ||
	    shell_prompt_awaits_echo(&snap) || shell_prompt_drop_stray_text(&snap))
		return 0;
	if (shell_prompt_has_text(&snap))
		return input_snapshot_refuse_draft(&snap, err);
	shell_prompt_encode(&snap, bytes_of(command), &keys);
	write_if_unchanged(&snap, buf_bytes(&keys), id_new_token(), done, context);
	return 1;
}
