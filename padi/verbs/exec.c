/* lifecycle_exec: wait for a shell's prompt, type one call of the hook's __kolu_exec, and read the
 * command's output and status from between the marks that it prints. */
#include <inttypes.h>
#include <stdio.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/disk.h"
#include "padi/input/first_input_gate.h"
#include "padi/input/shell_prompt.h"
#include "padi/input/shell_startup_wait.h"
#include "padi/shell/exec_capture.h"
#include "padi/shell/install.h"
#include "padi/shell/shell_start.h"
#include "padi/terminal/output_cursor.h"
#include "padi/terminal/output_tail.h"
#include "padi/terminal/start.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

enum {
	TYPED_MAX = 1000, /* a longer line goes through a file, which no line editor has to draw */
	CHUNK_BYTES = 64 * KIB,
	TURN_BYTES = 256 * KIB,
	POLL_MS = 5,
	ENDING_MS = 1000, /* for a command that is about to end, before the shell counts as busy */
};

struct exec_request {
	struct sender sender;
	char *line;
	char *script; /* the path of a file with the line; NULL if it is typed */
	bool script_written;
	struct error script_error;
	struct capture capture;
	struct output_cursor *cursor; /* from just before the line is typed */
	uint64_t end; /* the output so far at the timeout or the terminal's end; else UINT64_MAX */
	/* The shell's first mark that a command has finished, as far as padi has seen. The output
	 * ends there, even if a gap has the marks themselves. */
	struct {
		uint64_t offset; /* UINT64_MAX until there is one */
		int status;
		bool is_own; /* no line had been entered since ours */
	} finished;
	bool is_gone;        /* the terminal has ended */
	bool has_streamed;   /* an `output` notification has been sent */
	int64_t starting_ms; /* when it last waited for the shell to start; else 0 */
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

static int answer(struct exec_request *x, const char *result)
{
	struct sender *s = &x->sender;
	struct capture *c = &x->capture;
	struct pack out = { 0 };

	capture_finish(c);
	pack_str(&out, "id", s->id);
	if (capture_is_over(c))
		pack_int(&out, "exitCode", c->status);
	else
		pack_nil(&out, "exitCode");
	if (value_bool(s->call->args, "binary"))
		pack_bin(&out, "output", buf_bytes(&c->output));
	else
		pack_text(&out, "output", buf_bytes(&c->output));
	pack_str(&out, "result", result);
	pack_bool(&out, "started", s->writes);
	if (c->lost)
		pack_bool(&out, "outputLost", true);
	if (c->truncated)
		pack_bool(&out, "truncated", true);
	return sender_answer(s, &out);
}

static void on_fetched(void *context)
{
	sender_retry_in(context, 0);
}

static void start_reading(struct exec_request *x, const struct terminal *t, uint64_t offset)
{
	output_cursor_free(x->cursor);
	x->cursor = output_cursor_new(t, offset, on_fetched, x);
}

/* Pass on what has been captured. The first notification says that the command has started. */
static void stream_output(struct exec_request *x)
{
	struct capture *c = &x->capture;
	AUTO(pack_free) struct pack out = { 0 };

	if (c->state != CAPTURE_RUNNING || (x->has_streamed && !c->output.len))
		return;
	pack_bin(&out, "data", buf_bytes(&c->output));
	pack_int(&out, "next", (int64_t)(output_cursor_offset(x->cursor) - c->held.len));
	if (c->lost)
		pack_bool(&out, "outputLost", true);
	peer_notify(x->sender.call->client->peer, "output", &out, -1);
	c->output.len = 0;
	x->has_streamed = true;
}

/* One turn's share. CURSOR_READ says that there is more, and CURSOR_FETCHING that the sender will
 * be stepped again. */
static struct cursor_read read_output(struct exec_request *x)
{
	const struct client *client = x->sender.call->client;
	bool streams = value_bool(x->sender.call->args, "stream") && client;
	struct cursor_read r = { .state = CURSOR_READ };

	if (streams && peer_busy(client->peer))
		return (struct cursor_read){ .state = CURSOR_FETCHING };
	for (size_t turn = 0;
	     turn < TURN_BYTES && r.state == CURSOR_READ && !capture_is_over(&x->capture);
	     turn += CHUNK_BYTES) {
		r = output_cursor_read(x->cursor, MIN(x->end, x->finished.offset), CHUNK_BYTES);
		if (r.follows_gap)
			capture_gap(&x->capture);
		capture_feed(&x->capture, r.data);
	}
	if (streams)
		stream_output(x);
	return r;
}

static bool is_last_entered(const struct exec_request *x, const struct store *store)
{
	return store && store->line.entered_offset == x->sender.sent[0].output_offset;
}

static void note_finished_mark(struct exec_request *x, const struct input_snapshot *snap)
{
	struct bytes mark = screen_metadata_text(buf_bytes(&snap->screen.image), &snap->head,
	                                         SCREEN_MARK_FINISHED);

	if (x->finished.offset != UINT64_MAX ||
	    snap->mark.finished <= x->sender.sent[0].output_offset ||
	    !capture_is_shell_end(&x->capture, mark, &x->finished.status))
		return;
	x->finished.offset = snap->mark.finished;
	x->finished.is_own = is_last_entered(x, snap->store);
}

static int answer_finished(struct exec_request *x, const struct store *store, struct error *err)
{
	const struct sender *s = &x->sender;

	if (x->capture.state == CAPTURE_NOT_RUN)
		return FAIL(err, ERR_NO_SHELL,
		            "the shell in %.8s did not run the command: it lacks kolu's start-up "
		            "hook, or had stray input; `kolu snapshot %.8s` shows which",
		            s->id, s->id);
	/* After a gap, the shell's mark may be that of a later command. */
	if (x->capture.state == CAPTURE_CUT_SHORT && x->capture.lost && !x->finished.is_own &&
	    !is_last_entered(x, store))
		return FAIL(
		        err, ERR_UNCONFIRMED,
		        "the command ran in %.8s, but its output and status were gone before they "
		        "could be read",
		        s->id);
	return answer(x, "exited");
}

/* Returns 1 once it has read all the output so far, and the command is still running. */
static int catch_up(struct exec_request *x, const struct terminal *t, struct error *err)
{
	struct sender *s = &x->sender;

	/* An earlier try typed the line. If there has been a wake since, it is unknown where that
	 * shell's output ends. */
	if (!x->cursor && (!t || sender_predates_wake(s, t))) {
		x->capture.lost = true;
		return answer(x, "gone");
	}
	if (!x->cursor)
		start_reading(x, t, s->sent[0].output_offset);
	struct cursor_read r = read_output(x);

	if (output_cursor_offset(x->cursor) == x->finished.offset)
		capture_cut_short(&x->capture, x->finished.status);
	if (capture_is_over(&x->capture))
		return answer_finished(x, terminal_store(t), err);
	switch (r.state) {
	case CURSOR_READ:
		return sender_retry_in(s, 0);
	case CURSOR_FETCHING:
		return x->end == UINT64_MAX && !x->is_gone ? sender_retry_in(s, INT64_MAX) : 0;
	case CURSOR_FAILED:
		return FAIL(err, ERR_UNCONFIRMED, "%s", r.failure->message);
	case CURSOR_AT_END:
		break;
	}
	return x->end != UINT64_MAX ? answer(x, "timeout") : x->is_gone ? answer(x, "gone") : 1;
}

static int follow_command(struct exec_request *x, const struct input_snapshot *snap,
                          struct error *err)
{
	struct sender *s = &x->sender;

	sender_let_others_pass(s);
	s->needs_screen = false;
	if (snap->now_ms >= s->deadline_ms)
		x->end = MIN(x->end, snap->store->ring.head);
	note_finished_mark(x, snap);
	/* A client that is slow to take the output must not keep the shell from others. */
	if (MIN(x->end, x->finished.offset) != UINT64_MAX)
		sender_let_next_begin(s);
	int rc = catch_up(x, snap->terminal, err);

	if (rc < 1)
		return rc;
	tail_await(snap->terminal, output_cursor_offset(x->cursor));
	if (x->capture.state != CAPTURE_BEFORE)
		return sender_retry_in(s, INT64_MAX);
	int64_t left_ms = s->sent[0].monotonic_ms + SENDER_RETRY_MS - snap->now_ms;

	if (left_ms > 0)
		return sender_retry_in(s, left_ms);
	return FAIL(err, ERR_UNCONFIRMED,
	            "the command was typed into %.8s, but has not started after 30 s; `kolu "
	            "snapshot %.8s` shows what the shell is doing",
	            s->id, s->id);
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
	start_reading(x, snap->terminal, snap->screen.offset);
	x->sender.order = ORDER_EXCLUSIVE;
	return sender_write(&x->sender, buf_bytes(&data), &conditions);
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct exec_request *x = (struct exec_request *)s;
	int rc;

	if (x->is_gone) /* and woken since */
		return catch_up(x, snap->terminal, err);
	x->capture.shell = record_pid(snap->record);
	if (s->writes)
		return follow_command(x, snap, err);
	sender_let_others_pass(s);
	if (snap->now_ms >= s->deadline_ms)
		return answer(x, "timeout");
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

static int ended(struct sender *s, const struct terminal *t, struct error *err)
{
	struct exec_request *x = (struct exec_request *)s;

	if (!s->writes)
		return answer(x, "gone");
	if (t && !x->capture.shell)
		x->capture.shell = record_pid(terminal_record(t));
	x->is_gone = true;
	sender_let_others_pass(s);
	sender_let_next_begin(s);
	return catch_up(x, t, err);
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

/* The client has had the output before that offset, so the command has started. */
static void resume_stream(struct exec_request *x, uint64_t offset)
{
	x->sender.knows_writes = x->has_streamed = true;
	x->sender.writes = 1;
	x->sender.sent[0].output_offset = offset;
	x->capture.state = CAPTURE_RUNNING;
}

void verb_exec(struct call *call)
{
	static const struct sender_kind EXECUTING = { sizeof(struct exec_request),
		                                      .observes = true,
		                                      .is_serialized = true,
		                                      .step = step,
		                                      .ended = ended,
		                                      .release = release };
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
	snprintf(x->capture.tag, sizeof x->capture.tag, "%08" PRIx32, (uint32_t)x->sender.token);
	x->capture.max = (size_t)value_int(call->args, "maxBytes", TAIL_TOOL_BYTES);
	if (value_bool(call->args, "stream"))
		x->capture.max = SIZE_MAX;
	x->end = x->finished.offset = UINT64_MAX;
	if (value_get(call->args, "next"))
		resume_stream(x, (uint64_t)value_int(call->args, "next", 0));
	sender_resume(&x->sender);
}
