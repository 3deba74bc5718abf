/* lifecycle_exec: wait for a shell's prompt, and type one call of the hook's __kolu_exec. That
 * prints marks around the command's output, which exec_output.c reads. */
#include "padi/base/cmdline_quoting.h"
#include "padi/base/disk.h"
#include "padi/input/first_input_gate.h"
#include "padi/input/shell_prompt.h"
#include "padi/input/shell_startup_wait.h"
#include "padi/shell/install.h"
#include "padi/shell/shell_start.h"
#include "padi/terminal/start.h"
#include "padi/verbs/exec_output.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

enum {
	TYPED_MAX = 1000, /* a longer line goes through a file, which no line editor has to draw */
	POLL_MS = 5,
	ENDING_MS = 1000, /* for a command that is about to end, before the shell counts as busy */
};

static bool can_be_typed(const char *line)
{
	size_t len = 0;

	while (line[len] >= ' ' && line[len] <= '~')
		len++;
	return !line[len] && len <= TYPED_MAX;
}

static int write_script(void *context, struct error *err)
{
	const struct exec_request *x = context;
	int rc = file_replace_unsynced(x->script, bytes_of(x->line));

	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot write %s: %s", x->script, strerror(-rc)) : 0;
}

static void on_script_written(void *context, const struct error *err)
{
	struct exec_request *x = context;

	x->script_written = true;
	if (err)
		x->script_error = *err;
	sender_resume(&x->sender);
}

static void release(struct sender *s)
{
	struct exec_request *x = (struct exec_request *)s;

	/* A script that the shell may not have opened yet stays, for shell_install to delete. */
	if (x->script && (!s->writes || x->capture.state != CAPTURE_BEFORE))
		disk_remove(x->script, NULL, NULL);
	else
		free(x->script);
	free(x->line);
	output_cursor_free(x->cursor);
	capture_free(&x->capture);
}

static int check_shell(const struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	const char *name = snap->observed->root_name;
	AUTO(freep) char *line = input_snapshot_command_line(snap);
	/* Just after its start, the process may not have the shell's name yet. */
	bool hooked = shell_has_hook(name) || snap->mark.prompt ||
	              snap->now_ms - s->trying_since_ms < ENDING_MS;

	if (!record_has_shell(snap->record) || !hooked)
		return FAIL(
		        err, ERR_NO_SHELL,
		        "exec needs a terminal that kolu started with bash, zsh or fish, and %.8s "
		        "runs %s; make one with `kolu create`, or use `kolu send --submit`",
		        s->id, name);
	if (!startup_is_replaced(snap->terminal))
		return 0;
	bool typed = starts_with(line, "exec ");
	AUTO(freep) char *cause = typed ? xasprintf("`%.80s`", line) : xasprintf("a new %s", name);

	return FAIL(
	        err, ERR_NO_SHELL,
	        "%s has replaced the shell in %.8s, and kolu's start-up hook with it; use a new "
	        "terminal, or `kolu send --submit`",
	        cause, s->id);
}

static int refuse_busy(const struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	const struct observed *o = snap->observed;

	if (!o->root_in_foreground)
		return FAIL(err, ERR_BUSY,
		            "%s is in the foreground of %.8s, so nothing was run; wait for it, end "
		            "it with `kolu send %.8s --key C-c`, or use another terminal",
		            *o->foreground ? o->foreground : "a program", s->id, s->id);
	return FAIL(err, ERR_BUSY,
	            "the shell in %.8s is not at its prompt, so nothing was run; wait for it, "
	            "interrupt it with `kolu send %.8s --key C-c`, or use another terminal",
	            s->id, s->id);
}

/* Returns 1 if the shell is reading a new line; else as sender_retry_or_fail does. */
static int check_prompt(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	int64_t since_ms = MAX(s->trying_since_ms, ((struct exec_request *)s)->starting_ms);

	if (shell_prompt_is_left(snap))
		return snap->now_ms - since_ms < ENDING_MS ? sender_retry_in(s, POLL_MS)
		                                           : refuse_busy(s, snap, err);
	if (!shell_prompt_is_drawn(snap))
		return sender_retry_or_fail(s, "shows no prompt", err);
	if (shell_prompt_has_text(snap))
		return input_snapshot_refuse_draft(snap, err);
	if (shell_prompt_awaits_echo(snap) || !shell_prompt_clear_replies(snap, &s->interrupts))
		return sender_retry_or_fail(s, "is still being typed in", err);
	return 1;
}

/* The leading space keeps the line out of most histories. The hook removes it from the rest. The
 * line is typed only if no output has come since the snapshot, so reading can start from there. */
static int type_line(struct exec_request *x, const struct input_snapshot *snap)
{
	AUTO(buf_free) struct buf line = { 0 }, data = { 0 };
	AUTO(freep)
	char *sourcing = x->script ? cmdline_quote_words(WORDS("source", x->script)) : NULL;
	struct pack conditions = input_snapshot_conditions(snap, true);

	buf_printf(&line, " __kolu_exec %s %s", x->capture.tag, x->script ? sourcing : x->line);
	shell_prompt_encode(snap, buf_bytes(&line), &data);
	exec_output_start(x, snap->terminal, snap->screen.offset);
	x->sender.order = ORDER_EXCLUSIVE;
	return sender_write(&x->sender, buf_bytes(&data), &conditions);
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct exec_request *x = (struct exec_request *)s;
	int rc;

	if (s->writes)
		return exec_output_step(x, snap, err);
	sender_let_others_pass(s);
	if (snap->now_ms >= s->deadline_ms)
		return exec_answer(x, "timeout");
	if (!sender_is_next(s))
		return sender_wait(s);
	if (x->script && !x->script_written) {
		s->awaits_callback = true;
		disk_run(write_script, on_script_written, x);
		return 0;
	}
	if (x->script_error.kind) {
		*err = x->script_error;
		return -1;
	}
	if (!sender_may_write(s, snap))
		return 0;
	if (check_shell(s, snap, err) < 0)
		return -1;
	if (startup_awaits_input(snap))
		return FAIL(err, ERR_NOT_READY,
		            "the shell in %.8s has not reached a prompt with kolu's hook, so "
		            "nothing was run: a start-up file is waiting for input, or was cut "
		            "short; `kolu snapshot %.8s` shows which",
		            s->id, s->id);
	if (start_stage(snap->terminal) != START_READY)
		x->starting_ms = snap->now_ms;
	if ((rc = first_input_gate_check(s, snap, err)) < 1 ||
	    (rc = check_prompt(s, snap, err)) < 1)
		return rc;
	if (snap->now_ms - s->trying_since_ms >= SENDER_RETRY_MS)
		return sender_retry_or_fail(s, "has not kept still for a moment", err);
	return type_line(x, snap);
}

static int read_words(value *args, struct strv *words, struct error *err)
{
	value_strv(args, "argv", words);
	if (!words->count == !value_get(args, "command"))
		return FAIL(err, ERR_BAD_ARGUMENT, "give one of argv and command");
	if (!words->count) {
		strv_add(words, "eval");
		strv_take(words, value_strdup(args, "command"));
	}
	return *words->items[0] ? 0 : FAIL(err, ERR_BAD_ARGUMENT, "the program's name is empty");
}

void verb_exec(struct call *call)
{
	static const struct sender_kind EXECUTING = {
		sizeof(struct exec_request), .observes = true,  .is_serialized = true, .step = step,
		.ended = exec_output_ended,  .release = release
	};
	AUTO(strv_free) struct strv words = { 0 };
	struct error err;

	if (read_words(call->args, &words, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct exec_request *x = sender_new(call, &EXECUTING);
	if (!x)
		return;
	x->line = cmdline_quote_arguments(&words);
	if (!can_be_typed(x->line))
		x->script = shell_script_path(x->sender.id, x->sender.token);
	exec_output_init(x);
	sender_resume(&x->sender);
}
