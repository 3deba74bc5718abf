#include "clients/common/async_rpc.h"

#include <errno.h>
#include <sys/socket.h>

#include "proto/lib/clock.h"

enum { KAVAL_CONNECT_MS = 500 };

struct async_rpc async_rpc_new(struct endpoint *endpoint, enum daemon daemon)
{
	struct async_rpc c = { .client = rpc_new(endpoint, daemon) };

	if (daemon != DAEMON_PADI)
		c.client.starting = START_NEVER;
	return c;
}

void async_rpc_close(struct async_rpc *c)
{
	rpc_close(&c->client);
	connector_free(&c->connector);
	buf_free(&c->unsent);
	c->cause.kind = ERR_NONE;
}

void async_rpc_adopt(struct async_rpc *c, struct rpc_client *from)
{
	async_rpc_close(c);
	c->client = *from;
	*from = rpc_new(from->endpoint, from->daemon);
}

static void ensure_connection(struct async_rpc *c)
{
	struct rpc_client *client = &c->client;
	int timeout_ms = client->daemon == DAEMON_PADI ? client->handshake_ms : KAVAL_CONNECT_MS;

	if (async_rpc_is_open(c) || c->connector || c->cause.kind)
		return;
	c->connector = connector_start(client->endpoint, client->daemon, client->starting,
	                               clock_now_ms() + timeout_ms, &c->cause);
	rpc_add_hello(client, &c->unsent);
}

uint32_t async_rpc_request(struct async_rpc *c, enum verb_id verb, struct pack *args)
{
	ensure_connection(c);
	message_request(&c->unsent, ++c->client.last_id, verbs[verb].name, args);
	return c->client.last_id;
}

void async_rpc_notify(struct async_rpc *c, enum verb_id verb, struct pack *args)
{
	ensure_connection(c);
	message_notification(&c->unsent, verbs[verb].name, args);
}

struct pollfd async_rpc_prepare(struct async_rpc *c)
{
	if (c->connector)
		return (struct pollfd){ connector_fd(c->connector), POLLIN, 0 };
	if (async_rpc_is_open(c) && c->unsent.len) {
		ssize_t n = send(c->client.fd, c->unsent.ptr, c->unsent.len, MSG_NOSIGNAL);
		bool is_full = n < 0 && (errno == EAGAIN || errno == EINTR);

		/* If the daemon has hung up, drop the data, but go on to read what it sent. */
		buf_drop(&c->unsent, n >= 0 ? (size_t)n : is_full ? 0 : c->unsent.len);
	}
	short events = (short)((c->is_paused ? 0 : POLLIN) | (c->unsent.len ? POLLOUT : 0));

	return (struct pollfd){ events ? c->client.fd : -1, events, 0 };
}

void async_rpc_handle(struct async_rpc *c, short revents)
{
	if (c->connector && revents) {
		c->client.fd = connector_take(c->connector, &c->cause);
		c->opened_ms = clock_now_ms();
		connector_free(&c->connector);
	} else if (revents & ~POLLOUT && rpc_read(&c->client) == -EPIPE) {
		error_set(&c->cause, ERR_CLOSED, "the connection to %s was lost",
		          daemon_name(c->client.daemon));
	}
}

static int take_hello(struct async_rpc *c, struct message *m)
{
	struct root *root = &c->client.endpoint->root;

	c->client.hello = *m;
	*m = (struct message){ 0 };
	/* The connector may have started padi in a state root that had been deleted. */
	if (root->path && c->client.daemon == DAEMON_PADI && !root_is_served(root))
		root_close(root);
	if (rpc_failed(&c->client, &c->client.hello, &c->cause))
		return -1;
	return rpc_check_hello(&c->client, &c->cause);
}

int async_rpc_next(struct async_rpc *c, struct message *out, struct error *err)
{
	int rc;

	while ((rc = message_reader_next(&c->client.reader, out)) == 0) {
		if (c->client.hello.zone)
			return 1;
		if (take_hello(c, out) < 0)
			break;
	}
	if (rc < 0 && rc != -EAGAIN)
		error_set(&c->cause, ERR_INCOMPATIBLE, "what answers there does not speak like %s",
		          daemon_name(c->client.daemon));
	if (!c->cause.kind)
		return 0;
	*err = c->cause;
	async_rpc_close(c);
	return -1;
}
