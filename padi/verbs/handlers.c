#include "padi/verbs/handlers.h"

#include "padi/link/kaval.h"

static verb_handler *const HANDLERS[VERBS] = {
#define ROW(id, handler, ...) [id] = (handler),
#include "proto/verbs/rows/padi.h"
#undef ROW
};

static const struct root *root;
/* In order of arrival, each linked to the next by call->data. */
static struct call *first_held, *last_held;

void handlers_resume(void)
{
	while (first_held && kaval_is_settled()) {
		struct call *call = first_held;

		first_held = call->data;
		call->data = NULL;
		if (call->client)
			HANDLERS[call->verb](call);
		else
			call_fail(call, ERR_ABANDONED, "the client has left");
	}
}

static void admit(struct call *call)
{
	if (first_held)
		last_held->data = call;
	else
		first_held = call;
	last_held = call;
	handlers_resume();
}

verb_handler *const *handlers_init(const struct root *state_root)
{
	static verb_handler *admitting[VERBS];

	root = state_root;
	for (size_t i = 0; i < VERBS; i++)
		admitting[i] = admit;
	admitting[VERB_UPGRADE] = verb_upgrade; /* it may be the cure */
	return admitting;
}

const struct root *handlers_root(void)
{
	return root;
}

struct terminal *call_terminal(struct call *call)
{
	struct error err;
	struct terminal *t = terminal_resolve(value_bytes(call->args, "id"), &err);

	if (!t)
		call_error(call, &err);
	return t;
}

struct terminal *call_active_terminal(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (!t || t->record.life.state == LIFE_ACTIVE)
		return t;
	if (t->record.life.state == LIFE_EXITED)
		call_fail(call, ERR_NOT_ACTIVE, "terminal %.8s has exited", t->record.id);
	else
		call_fail(call, ERR_NOT_ACTIVE,
		          "terminal %.8s is %s; `kolu wake %.8s` brings it back", t->record.id,
		          record_state_name(&t->record), t->record.id);
	return NULL;
}
