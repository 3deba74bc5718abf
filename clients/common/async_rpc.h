/* async_rpc.h: a connection to padi or kaval for a client with a poll loop. Nothing here blocks.
 *
 * It is closed, connecting (on a thread) or open. Sending opens a closed one, and messages are
 * queued meanwhile. A loss closes it, and drops what was queued. */
#pragma once
#include <poll.h>

#include "clients/common/connector.h"
#include "clients/common/rpc.h"

struct async_rpc {
	struct rpc_client client; /* of its options, `starting` and `read_only` apply */
	struct connector *connector;
	struct buf unsent;
	int64_t opened_ms;
	bool is_paused;     /* do not read; the owner sets this */
	struct error cause; /* of a loss that async_rpc_next has yet to report */
};

struct async_rpc async_rpc_new(struct endpoint *endpoint, enum daemon daemon);
/* Take over an open connection that has no call under way, and leave *from closed. */
void async_rpc_adopt(struct async_rpc *c, struct rpc_client *from);
void async_rpc_close(struct async_rpc *c);

static inline bool async_rpc_is_open(const struct async_rpc *c)
{
	return c->client.fd >= 0;
}

/* Returns the request's id, which is never 0. args may be NULL. */
uint32_t async_rpc_request(struct async_rpc *c, enum verb_id verb, struct pack *args);
void async_rpc_notify(struct async_rpc *c, enum verb_id verb, struct pack *args);

/* Send what the socket takes, and return what to poll for. Pass the result to async_rpc_handle. */
struct pollfd async_rpc_prepare(struct async_rpc *c);
void async_rpc_handle(struct async_rpc *c, short revents);
/* Returns 1 with a message, 0 if there is none yet, or -1 once if the connection has failed. */
int async_rpc_next(struct async_rpc *c, struct message *out, struct error *err);
