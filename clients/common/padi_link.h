/* padi_link.h: any number of calls to padi at once, each answered by a callback.
 *
 * If the connection is lost, they are sent again with retryAfterMs, as rpc_call would. If no new
 * connection can be made, they all fail. The owner polls `rpc`, and calls padi_link_step. */
#pragma once
#include "clients/common/async_rpc.h"
#include "proto/lib/list.h"

/* err is NULL on success. The callback may move *reply, and may make and cancel calls. */
typedef void padi_reply(void *context, struct message *reply, const struct error *err);

struct padi_link {
	struct async_rpc rpc;
	STAILQ_HEAD(, padi_call) calls;
	/* Whether a missing padi is started for calls that merely wait for a change. */
	enum starting starting_for_waits;
	int losses;       /* in a row, with no reply in between */
	int64_t retry_ms; /* when to send the calls again; 0 unless they were lost */
	struct hang_check hang_check;
};

void padi_link_init(struct padi_link *l, struct endpoint *endpoint);
void padi_link_free(struct padi_link *l);

/* Moves *args. done may be NULL, and never runs from inside this call. */
void padi_link_call(struct padi_link *l, enum verb_id verb, struct pack *args, padi_reply *done,
                    void *context);
/* Forget the calls that have that context. padi may carry them out all the same. */
void padi_link_cancel(struct padi_link *l, const void *context);
/* Whether a call awaits its reply, besides those with which a window follows changes. Only such a
 * call starts daemons that the user has stopped. */
bool padi_link_is_busy(const struct padi_link *l);

/* Close the connection. The next step sends the calls under way again. */
void padi_link_disconnect(struct padi_link *l);
/* Run the callbacks that are due. */
void padi_link_step(struct padi_link *l);
/* When it needs a step even if nothing arrives; INT64_MAX for never. */
int64_t padi_link_due_ms(const struct padi_link *l);
