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
			call_fail(call, "abandoned", "the client has left");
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

struct member *call_member(struct call *call)
{
	struct error err;
	struct member *m = fleet_resolve(value_bytes(call->args, "id"), &err);

	if (!m)
		call_error(call, &err);
	return m;
}

struct member *call_active_member(struct call *call)
{
	struct member *m = call_member(call);

	if (!m || m->record.life.state == LIFE_ACTIVE)
		return m;
	if (m->record.life.state == LIFE_EXITED)
		call_fail(call, "not-active", "terminal %.8s has exited", m->record.id);
	else
		call_fail(call, "not-active",
		          "terminal %.8s is %s; `kolu wake %.8s` brings it back", m->record.id,
		          record_state_name(&m->record), m->record.id);
	return NULL;
}
