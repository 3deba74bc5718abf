#include "kaval/verbs.h"

#include "kaval/call_list.h"
#include "kaval/keeper_link.h"
#include "kaval/script_input.h"
#include "kaval/spawn.h"
#include "kaval/subscription.h"
#include "kaval/suspend.h"
#include "kaval/viewer.h"
#include "kaval/viewer_hold_verbs.h"
#include "kaval/viewer_verbs.h"

static void verb_write(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (t)
		script_input_write(t, call);
}

static void verb_unread(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "bytes", (int64_t)script_input_unread(t));
	pack_bool(&out, "hidden", script_input_is_hidden(t));
	call_reply(call, &out);
}

static void verb_resize(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	output_resize(t, (unsigned)value_int(call->args, "cols", 0),
	              (unsigned)value_int(call->args, "rows", 0), call);
}

static void verb_sync(struct call *call)
{
	struct terminal *t;

	if (!value_get(call->args, "id"))
		output_sync_all(call);
	else if ((t = call_terminal(call)))
		output_sync(t, call);
}

static void verb_await(struct call *call)
{
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	if (terminal_has_ended(t) ||
	    t->store->ring.head > (uint64_t)value_int(call->args, "offset", 0))
		call_reply(call, NULL);
	else
		output_await(t, call);
}

static void verb_keep(struct call *call)
{
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	unsigned keeps = (value_get(call->args, "offset") ? KEEP_OUTPUT : 0) |
	                 (value_get(call->args, "line") ? KEEP_LINES : 0) |
	                 (value_bool(call->args, "pace") ? KEEP_PACING : 0);

	output_keep(t, keeps, (uint64_t)value_int(call->args, "offset", 0),
	            (uint64_t)value_int(call->args, "line", 0));
	call_reply(call, NULL);
}

static void verb_await_input(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	if (store_typed_inputs(t->store) != (uint64_t)value_int(call->args, "inputs", 0))
		call_reply(call, NULL);
	else
		call_list_add(&t->input_waiters, call);
}

static void verb_detach(struct call *call)
{
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "viewers", viewers_detach(t));
	call_reply(call, &out);
}

static void verb_continue(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	suspend_end(t);
	call_reply(call, NULL);
}

static void verb_release(struct call *call)
{
	struct terminal *t = call_terminal(call);
	if (!t)
		return;
	if (!terminal_has_ended(t)) {
		call_fail(call, ERR_STILL_RUNNING, "terminal %.8s has not ended", t->id);
		return;
	}
	keeper_link_release(t);
	call_reply(call, NULL);
}

verb_handler *const kaval_handlers[VERBS] = {
#define ROW(id, handler, ...) [id] = (handler),
#include "proto/verbs/rows/kaval.h"
#undef ROW
};
