#include "kaval/viewer_hold_verbs.h"

#include <unistd.h>

#include "kaval/call_list.h"
#include "kaval/script_input.h"
#include "kaval/viewer_hold.h"
#include "kaval/viewer_verbs.h"
#include "proto/lib/log.h"

static void answer_attaches(struct call *next)
{
	while (next) {
		struct call *call = next;

		next = call->data;
		if (call->client)
			verb_view_attach(call);
		else
			call_reply(call, NULL);
	}
}

void viewer_hold_note_spawn(const char *id)
{
	struct viewer_hold *h = viewer_hold_find(id);
	struct call *attaches = NULL;

	if (h)
		call_list_move(&h->attaches, &attaches);
	answer_attaches(attaches);
}

/* With `dropped`, the keys are not typed, and those of people are appended to it. */
static void end_hold(struct viewer_hold *h, struct buf *dropped)
{
	struct call *attaches = h->attaches;
	struct terminal *t = viewer_hold_terminal(h->id);
	struct viewer *v, *next;

	viewer_hold_free(h);
	if (t) {
		TAILQ_FOREACH_SAFE(v, &t->viewers, entry, next)
			viewer_end_hold(v, dropped);
	}
	answer_attaches(attaches);
}

static void on_expired(void *context)
{
	struct viewer_hold *h = context;
	const struct terminal *t = viewer_hold_terminal(h->id);
	AUTO(buf_free) struct buf dropped = { 0 };

	log_line("%s: padi has not ended its hold on the keys", h->id);
	end_hold(h, t && tcgetpgrp(t->fds[KEEPER_FD_MASTER]) == h->group ? NULL : &dropped);
}

void verb_hold(struct call *call)
{
	struct terminal *t = call_live_terminal(call);
	if (!t)
		return;
	struct viewer_hold *h = viewer_hold_find(t->id);
	struct viewer *v;

	if (store_typed_inputs(t->store) != (uint64_t)value_int(call->args, "inputs", 0) ||
	    script_input_unread(t)) {
		call_fail(call, ERR_CHANGED, "there has been input since, or some is unread");
		return;
	}
	if (!h)
		h = viewer_hold_new(t->id, on_expired);
	h->group = tcgetpgrp(t->fds[KEEPER_FD_MASTER]);
	timer_start(&h->expiry, value_int(call->args, "limitMs", 0));
	if (value_bool(call->args, "respawn")) {
		h->outgoing = t->process;
		/* The new store will have no receipts, so each viewer must know what was taken. */
		TAILQ_FOREACH(v, &t->viewers, entry)
			viewer_acknowledge(v);
	}
	call_reply(call, NULL);
}

void verb_unhold(struct call *call)
{
	struct viewer_hold *h = viewer_hold_of_call(call);
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(buf_free) struct buf dropped = { 0 };

	if (h)
		end_hold(h, value_bool(call->args, "drop") ? &dropped : NULL);
	pack_bin(&out, "dropped", buf_bytes(&dropped));
	call_reply(call, &out);
}
