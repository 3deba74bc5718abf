#include "kaval/verbs.h"

#include "kaval/call_list.h"
#include "kaval/keeper_link.h"
#include "kaval/script_input.h"
#include "kaval/spawn.h"
#include "kaval/subscription.h"
#include "kaval/viewer.h"
#include "kaval/viewer_verbs.h"

/* These two fail the call and return NULL if there is no such terminal. */
static struct terminal *terminal_of(struct call *call)
{
	AUTO(freep) char *id = value_strdup(call->args, "id");
	struct terminal *t = terminal_find(id);

	if (t && t->announce_seq)
		return t;
	call_fail(call, ERR_UNKNOWN_TERMINAL, "kaval holds no terminal %.8s", id);
	return NULL;
}

static struct terminal *living_terminal_of(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (!t || !terminal_has_ended(t))
		return t;
	call_fail(call, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->id);
	return NULL;
}

static void verb_write(struct call *call)
{
	struct terminal *t = terminal_of(call);

	if (t)
		script_input_write(t, call);
}

static void verb_unread(struct call *call)
{
	struct terminal *t = living_terminal_of(call);
	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	pack_int(&out, "bytes", (int64_t)script_input_unread(t));
	pack_bool(&out, "hidden", script_input_is_hidden(t));
	call_reply(call, &out);
}

static void verb_resize(struct call *call)
{
	struct terminal *t = living_terminal_of(call);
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
	else if ((t = terminal_of(call)))
		output_sync(t, call);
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
		output_await(t, call);
}

static void verb_await_input(struct call *call)
{
	struct terminal *t = living_terminal_of(call);
	if (!t)
		return;
	if (store_typed_inputs(t->store) != (uint64_t)value_int(call->args, "inputs", 0))
		call_reply(call, NULL);
	else
		call_list_add(&t->input_waiters, call);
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
		call_fail(call, ERR_STILL_RUNNING, "terminal %.8s has not ended", t->id);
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
