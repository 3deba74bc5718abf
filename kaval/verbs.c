#include "kaval/verbs.h"

#include "kaval/feed.h"
#include "kaval/input.h"
#include "kaval/keeper_link.h"
#include "kaval/spawn.h"
#include "kaval/viewer.h"

/* Scripts leave the rest of the queue to people and to the terminal's own replies. */
enum { SCRIPT_QUEUE_MAX = VERB_INPUT_MAX + MIB };

/* These two fail the call and return NULL if there is no such terminal. */
static struct terminal *terminal_of(struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");
	struct terminal *t = terminal_find(id);

	if (t && t->announcement)
		return t;
	call_fail(call, "unknown-terminal", "kaval holds no terminal %.8s", id);
	return NULL;
}

static struct terminal *living_terminal_of(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (!t || !terminal_has_ended(t))
		return t;
	call_fail(call, "not-active", "terminal %.8s has exited", t->id);
	return NULL;
}

static int queue_input(struct terminal *t, value *args, struct store_receipt receipt,
                       struct error *err)
{
	struct bytes data = value_bytes(args, "data");
	int64_t age_ms = value_int(args, "retryAfterMs", -1);

	if (age_ms >= 0 && receipt_may_be_lost(t->store, age_ms))
		return FAIL(err, "unconfirmed",
		            "a daemon restarted, and it cannot be told whether the input was "
		            "delivered");
	if (terminal_has_ended(t))
		return FAIL(err, "not-active", "terminal %.8s has exited", t->id);
	if (terminal_would_truncate(t, data))
		return FAIL(
		        err, "line-too-long",
		        "the program reads whole lines, and the kernel cuts those at 4095 bytes; "
		        "nothing was sent");
	if (input_queued(t->store) + data.len > SCRIPT_QUEUE_MAX ||
	    !input_add(t->store, data, INPUT_SCRIPT, receipt))
		return FAIL(err, "input-full",
		            "the program has %zu bytes of input unread; nothing more was sent",
		            input_queued(t->store));
	terminal_flush_input(t);
	return 0;
}

static void verb_write(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	struct store_receipt receipt = { value_int(call->args, "token", 0),
		                         value_bytes(call->args, "data").len, t->store->ring.head,
		                         0 };
	const struct store_receipt *earlier = receipt_find(t->store, receipt.token);
	struct error err;

	if (!earlier && queue_input(t, call->args, receipt, &err) < 0) {
		call_error(call, &err);
		return;
	}
	pack_int(&out, "offset", (int64_t)(earlier ? earlier : &receipt)->output_offset);
	call_reply(call, &out);
}

static void verb_resize(struct call *call)
{
	struct terminal *t = living_terminal_of(call);
	if (!t)
		return;
	terminal_resize(t, (unsigned)value_int(call->args, "cols", 0),
	                (unsigned)value_int(call->args, "rows", 0));
	call_reply(call, NULL);
}

static void verb_sync(struct call *call)
{
	struct terminal *t;

	if (!value_get(call->args, "id")) {
		TAILQ_FOREACH(t, &terminals, entry)
			display_publish_frame(&t->display);
		call_reply(call, NULL);
	} else if ((t = terminal_of(call))) {
		terminal_sync(t, call);
	}
}

static void verb_await(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	if (terminal_has_ended(t) ||
	    t->store->ring.head > (uint64_t)value_int(call->args, "offset", 0))
		call_reply(call, NULL);
	else
		terminal_await(t, call);
}

static void verb_detach(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "viewers", viewers_detach(t));
	call_reply(call, &out);
}

static void verb_release(struct call *call)
{
	struct terminal *t = terminal_of(call);
	if (!t)
		return;
	if (!terminal_has_ended(t)) {
		call_fail(call, "still-running", "terminal %.8s has not ended", t->id);
		return;
	}
	keeper_link_release(t);
	call_reply(call, NULL);
}

static void verb_attach(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (t)
		viewer_attach(t, call);
}

verb_handler *const kaval_handlers[VERBS] = {
#define ROW(id, handler, ...) [id] = (handler),
#include "proto/verbs/rows/kaval.h"
#undef ROW
};
