/* shell_prompt.h: whether a shell with kolu's hook is reading a command, by its marks, and how to
 * type one so that neither vi mode nor the user's key bindings change it. */
#pragma once
#include "padi/connections/kaval.h"
#include "padi/input/input_snapshot.h"

/* Whether the shell has left its prompt: an Enter has begun a command, or a line that continues. */
bool shell_prompt_is_left(const struct input_snapshot *snap);
bool shell_prompt_is_drawn(const struct input_snapshot *snap);
/* A shell that is still handling a key, such as C-c, would throw away the start of a line. */
bool shell_prompt_awaits_echo(const struct input_snapshot *snap);
/* Whether the shell has marked the start of a prompt, or a command's end, and has not left it. */
bool shell_prompt_is_due(const struct input_snapshot *snap);
/* Whether the command of an `exec` has ended, and the shell has yet to begin its prompt. */
bool shell_prompt_follows_exec(const struct input_snapshot *snap);
/* Whether the line is half written. Keys that have shown nothing do not count, so the answer is
 * sure only once no echo is awaited. */
bool shell_prompt_has_text(const struct input_snapshot *snap);

/* The C-c keys that shell_prompt_clear_replies has sent for one caller. Zero at first. */
struct shell_prompt_interrupts {
	unsigned count;
	int64_t after_ms; /* the line's typed_ms when the latest C-c was sent */
};
/* Whether the line is free of the terminal's answers to queries, which a command may leave unread.
 * If not, it is being cleared: ask again soon. */
bool shell_prompt_clear_replies(const struct input_snapshot *snap,
                                struct shell_prompt_interrupts *sent);

/* A prompt that was typed for an agent just as it died is read by the shell. If the line holds such
 * text, which no Enter has followed, drop it. Returns whether it does. */
bool shell_prompt_drop_stray_text(const struct input_snapshot *snap);

/* Append the keys that run a command at the prompt. */
void shell_prompt_encode(const struct input_snapshot *snap, struct bytes command, struct buf *out);
/* If a shell's line editor is reading, append the keys that ready it for text, and then the text.
 * Returns false if the text was not appended: no editor is reading, the text has control keys, or
 * the caller has chosen how to paste. */
bool shell_prompt_encode_text(const struct input_snapshot *snap, struct bytes text, value *paste,
                              struct buf *out, bool *pasted_out);
/* Type a command and Enter, unless anything has changed by the time that kaval has it. Returns 1 if
 * done is to follow, 0 if the prompt is not ready yet, or fails. It runs the sensors, so that they
 * know of the command that ended before that prompt. */
int shell_prompt_run(struct terminal *t, const char *command, kaval_done *done, void *context,
                     struct error *err);
