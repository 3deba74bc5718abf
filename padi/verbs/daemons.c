/* The verbs about the daemons: stop them, upgrade padi, and say which kaval serves. */
#include <inttypes.h>

#include "padi/connections/kaval.h"
#include "padi/daemon/stop.h"
#include "padi/daemon/upgrade.h"
#include "padi/verbs/handlers.h"

struct kaval_query {
	TAILQ_ENTRY(kaval_query) entry;
	struct call *call;
	struct kaval_request *request; /* NULL while it waits for a change */
};

static TAILQ_HEAD(, kaval_query) queries = TAILQ_HEAD_INITIALIZER(queries);

static void finish(struct kaval_query *q, struct pack *out)
{
	TAILQ_REMOVE(&queries, q, entry);
	kaval_cancel(q->request);
	call_reply(q->call, out);
	free(q);
}

static void on_abandoned(struct call *call)
{
	finish(call->data, NULL);
}

static void on_status(void *context, struct kaval_answer *answer)
{
	static const char *const COPIED[] = { "startedAt", "pid", "version", "build" };
	struct kaval_query *q = context;
	AUTO(pack_free) struct pack out = { 0 };

	q->request = NULL;
	if (value_int(answer->result, "pid", 0) == value_int(q->call->args, "unlessPid", -1))
		return;
	pack_str(&out, "state", answer->err ? "disconnected" : "connected");
	if (answer->err) {
		pack_str(&out, "error", answer->err->message);
	} else {
		AUTO(freep)
		char *wire = xasprintf("%" PRId64, value_int(answer->result, "wire", 0));

		pack_str(&out, "contractVersion", wire);
		pack_value(&out, "socketPath", value_get(answer->result, "socket"));
		for (size_t i = 0; i < COUNT(COPIED); i++)
			pack_value(&out, COPIED[i], value_get(answer->result, COPIED[i]));
	}
	finish(q, &out);
}

static void repeat_waiting_queries(void)
{
	struct kaval_query *q;

	TAILQ_FOREACH(q, &queries, entry)
		if (!q->request)
			q->request = kaval_call_on(VERB_STATUS, NULL, KAVAL_SYNC_MS, on_status, q);
}

void verb_kaval(struct call *call)
{
	struct kaval_query *q = xcalloc(1, sizeof *q);

	q->call = call;
	q->request = kaval_call_on(VERB_STATUS, NULL, KAVAL_SYNC_MS, on_status, q);
	call->data = q;
	call->abandoned = on_abandoned;
	TAILQ_INSERT_TAIL(&queries, q, entry);
	kaval_set_observer(repeat_waiting_queries);
}

void verb_stop(struct call *call)
{
	bool kills = value_bool(call->args, "killTerminals"),
	     parks = value_bool(call->args, "park");

	if (kills && parks)
		call_fail(call, ERR_BAD_ARGUMENT, "give killTerminals or park, not both");
	else
		stop_request(call, kills, parks);
}

void verb_upgrade(struct call *call)
{
	AUTO(freep) char *directory = value_strdup(call->args, "directory");

	upgrade_begin(call, directory);
}
