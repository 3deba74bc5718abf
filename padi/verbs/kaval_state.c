/* daemons_kaval: say which kaval serves, now or once that has changed. */
#include <inttypes.h>

#include "padi/link/kaval.h"
#include "padi/verbs/handlers.h"

struct inquiry {
	TAILQ_ENTRY(inquiry) entry;
	struct call *call;
	struct kaval_request *request; /* NULL while it waits for a change */
};

static TAILQ_HEAD(, inquiry) inquiries = TAILQ_HEAD_INITIALIZER(inquiries);

static void conclude(struct inquiry *q, struct pack *out)
{
	TAILQ_REMOVE(&inquiries, q, entry);
	kaval_cancel(q->request);
	call_reply(q->call, out);
	free(q);
}

static void on_abandoned(struct call *call)
{
	conclude(call->data, NULL);
}

static void on_status(void *context, struct kaval_answer *answer)
{
	static const char *const COPIED[] = { "startedAt", "pid", "version", "build" };
	struct inquiry *q = context;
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
	conclude(q, &out);
}

static void ask_for_all(void)
{
	struct inquiry *q;

	TAILQ_FOREACH(q, &inquiries, entry)
		if (!q->request)
			q->request = kaval_call_on(VERB_STATUS, NULL, SYNC_MS, on_status, q);
}

void verb_kaval(struct call *call)
{
	struct inquiry *q = xcalloc(1, sizeof *q);

	q->call = call;
	q->request = kaval_call_on(VERB_STATUS, NULL, SYNC_MS, on_status, q);
	call->data = q;
	call->abandoned = on_abandoned;
	TAILQ_INSERT_TAIL(&inquiries, q, entry);
	kaval_observe(ask_for_all);
}
