#include "padi/verbs/exec_output.h"

#include <inttypes.h>
#include <stdio.h>

#include "padi/terminal/output_tail.h"

enum { CHUNK_BYTES = 64 * KIB, TURN_BYTES = 256 * KIB };

int exec_answer(struct exec_request *x, const char *result)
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

void exec_output_start(struct exec_request *x, const struct terminal *t, uint64_t offset)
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
	return exec_answer(x, "exited");
}

/* Returns 1 once it has read all the output so far, and the command is still running. */
static int catch_up(struct exec_request *x, const struct terminal *t, struct error *err)
{
	struct sender *s = &x->sender;

	/* An earlier try typed the line. If there has been a wake since, it is unknown where that
	 * shell's output ends. */
	if (!x->cursor && (!t || sender_predates_wake(s, t))) {
		x->capture.lost = true;
		return exec_answer(x, "gone");
	}
	if (!x->cursor)
		exec_output_start(x, t, s->sent[0].output_offset);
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
	return x->end != UINT64_MAX ? exec_answer(x, "timeout")
	       : x->is_gone         ? exec_answer(x, "gone")
	                            : 1;
}

int exec_output_step(struct exec_request *x, const struct input_snapshot *snap, struct error *err)
{
	struct sender *s = &x->sender;

	if (x->is_gone) /* and woken since */
		return catch_up(x, snap->terminal, err);
	x->capture.shell = record_pid(snap->record);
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

int exec_output_ended(struct sender *s, const struct terminal *t, struct error *err)
{
	struct exec_request *x = (struct exec_request *)s;

	if (!s->writes)
		return exec_answer(x, "gone");
	if (t && !x->capture.shell)
		x->capture.shell = record_pid(terminal_record(t));
	x->is_gone = true;
	sender_let_others_pass(s);
	sender_let_next_begin(s);
	return catch_up(x, t, err);
}

void exec_output_init(struct exec_request *x)
{
	value *args = x->sender.call->args;

	snprintf(x->capture.tag, sizeof x->capture.tag, "%08" PRIx32, (uint32_t)x->sender.token);
	x->capture.max = value_bool(args, "stream")
	                         ? SIZE_MAX
	                         : (size_t)value_int(args, "maxBytes", TAIL_TOOL_BYTES);
	x->end = x->finished.offset = UINT64_MAX;
	if (!value_get(args, "next"))
		return;
	/* The client has had the output before that offset, so the command has started. */
	x->sender.knows_writes = x->has_streamed = true;
	x->sender.writes = 1;
	x->sender.sent[0].output_offset = (uint64_t)value_int(args, "next", 0);
	x->capture.state = CAPTURE_RUNNING;
}
