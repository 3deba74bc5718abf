#include "clients/common/padi_link.h"

#include "proto/lib/clock.h"

enum { LOSSES_MAX = 20, LOSS_PAUSE_MS = 5 };

struct padi_call {
	STAILQ_ENTRY(padi_call) entry;
	enum verb_id verb;
	struct pack args;
	uint32_t id; /* 0 while it is not on the connection */
	int64_t began_ms;
	padi_reply *done;
	void *context;
};

void padi_link_init(struct padi_link *l, struct endpoint *endpoint)
{
	*l = (struct padi_link){ .rpc = async_rpc_new(endpoint, DAEMON_PADI),
		                 .starting_for_waits = START_IF_KILLED };
	STAILQ_INIT(&l->calls);
}

static void call_free(struct padi_link *l, struct padi_call *call)
{
	STAILQ_REMOVE(&l->calls, call, padi_call, entry);
	pack_free(&call->args);
	free(call);
}

void padi_link_free(struct padi_link *l)
{
	while (!STAILQ_EMPTY(&l->calls))
		call_free(l, STAILQ_FIRST(&l->calls));
	async_rpc_close(&l->rpc);
}

void padi_link_cancel(struct padi_link *l, const void *context)
{
	for (struct padi_call *call = STAILQ_FIRST(&l->calls), *next; call; call = next) {
		next = STAILQ_NEXT(call, entry);
		if (call->context == context)
			call_free(l, call);
	}
}

bool padi_link_is_busy(const struct padi_link *l)
{
	const struct padi_call *call;

	STAILQ_FOREACH(call, &l->calls, entry)
		if (call->verb != VERB_LIST_CHANGES && call->verb != VERB_AWAIT_OUTPUT &&
		    call->verb != VERB_CELLS)
			return true;
	return false;
}

static void send_calls(struct padi_link *l)
{
	struct padi_call *call;

	l->retry_ms = 0;
	l->rpc.client.starting = padi_link_is_busy(l) ? START_ALWAYS : l->starting_for_waits;
	STAILQ_FOREACH(call, &l->calls, entry) {
		if (call->id)
			continue;
		if (call->began_ms)
			pack_int(&call->args, "retryAfterMs", clock_boot_ms() - call->began_ms);
		else
			call->began_ms = clock_boot_ms();
		call->id = async_rpc_request(&l->rpc, call->verb, &call->args);
	}
}

void padi_link_call(struct padi_link *l, enum verb_id verb, struct pack *args, padi_reply *done,
                    void *context)
{
	struct padi_call *call = xcalloc(1, sizeof *call);

	*call = (struct padi_call){ .verb = verb, .args = *args, .done = done, .context = context };
	*args = (struct pack){ 0 };
	if (!padi_link_is_busy(l))
		l->hang_check = hang_check_begin();
	STAILQ_INSERT_TAIL(&l->calls, call, entry);
	if (!l->retry_ms)
		send_calls(l);
}

static void finish(struct padi_link *l, struct padi_call *call, struct message *reply,
                   const struct error *err)
{
	padi_reply *done = call->done;
	void *context = call->context;

	call_free(l, call);
	if (done)
		done(context, reply, err);
}

static struct padi_call *find_call(const struct padi_link *l, uint32_t id)
{
	struct padi_call *call;

	STAILQ_FOREACH(call, &l->calls, entry)
		if (call->id == id)
			break;
	return call;
}

static void on_lost(struct padi_link *l, const struct error *err)
{
	bool wanted_no_start = err->kind == ERR_NOT_RUNNING && padi_link_is_busy(l);
	bool tries_again = (err->kind == ERR_CLOSED || wanted_no_start) && l->losses < LOSSES_MAX;
	struct padi_call *call;

	STAILQ_FOREACH(call, &l->calls, entry)
		call->id = tries_again ? 0 : UINT32_MAX;
	if (tries_again) {
		l->retry_ms = clock_now_ms() + (int64_t)LOSS_PAUSE_MS * l->losses++;
		return;
	}
	l->losses = 0;
	while ((call = find_call(l, UINT32_MAX)))
		finish(l, call, &(struct message){ 0 }, err);
}

void padi_link_disconnect(struct padi_link *l)
{
	struct padi_call *call;

	async_rpc_close(&l->rpc);
	STAILQ_FOREACH(call, &l->calls, entry) {
		call->id = 0;
		l->retry_ms = clock_now_ms();
	}
}

static void take_reply(struct padi_link *l, struct message *m)
{
	struct padi_call *call = m->type == MESSAGE_RESPONSE && m->id ? find_call(l, m->id) : NULL;
	struct error err;

	l->losses = 0;
	if (!call)
		return;
	/* Calls go out before the hello is answered, so the revision can only guard a result. */
	bool failed = rpc_failed(&l->rpc.client, m, &err) ||
	              (verbs[call->verb].needs == RIGHT_READ &&
	               rpc_check_revision(&l->rpc.client, call->verb, &call->args, &err) < 0);

	finish(l, call, m, failed ? &err : NULL);
}

void padi_link_step(struct padi_link *l)
{
	for (int rc = 1; rc > 0;) {
		AUTO(message_free) struct message m = { 0 };
		struct error err;

		rc = async_rpc_next(&l->rpc, &m, &err);
		if (rc > 0)
			take_reply(l, &m);
		else if (rc < 0)
			on_lost(l, &err);
	}
	if (l->retry_ms && clock_now_ms() >= l->retry_ms)
		send_calls(l);
	if (padi_link_is_busy(l))
		hang_check_step(&l->hang_check, &l->rpc.client.endpoint->root);
}

int64_t padi_link_due_ms(const struct padi_link *l)
{
	if (l->rpc.cause.kind)
		return 0;
	return l->retry_ms ? l->retry_ms : padi_link_is_busy(l) ? l->hang_check.due_ms : INT64_MAX;
}
