#include "padi/verbs/handlers.h"

#include "padi/base/definitions.h"
#include "padi/connections/kaval.h"

static verb_handler *const HANDLERS[VERBS] = {
#define ROW(id, handler, ...) [id] = (handler),
#include "proto/verbs/rows/padi.h"
#undef ROW
};

/* The calls that wait for kaval, in order of arrival. Each links to the next by call->data. */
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

static void hold_or_run(struct call *call)
{
	definitions_look_for_folder();
	if (first_held)
		last_held->data = call;
	else
		first_held = call;
	last_held = call;
	handlers_resume();
}

verb_handler *const *handlers_init(void)
{
	static verb_handler *wrappers[VERBS];

	for (size_t i = 0; i < VERBS; i++)
		wrappers[i] = hold_or_run;
	wrappers[VERB_UPGRADE] = verb_upgrade; /* never held: it may be what brings kaval back */
	return wrappers;
}
