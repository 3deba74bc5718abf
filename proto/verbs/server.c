#include "proto/verbs/server.h"

#include <unistd.h>

#include "proto/endpoint/daemon.h"
#include "proto/endpoint/listener.h"
#include "proto/endpoint/socket.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/loop.h"

enum { CALLS_MAX = 16384, CALL_BYTES_MAX = 64 * MIB, FLUSH_MS = 200 };

static struct server_setup setup;
static struct listener *listener;
static struct io_event accepting;
static TAILQ_HEAD(, client) clients = TAILQ_HEAD_INITIALIZER(clients);

/* With err, fields are its details; else they are the result. */
static void finish(struct call *call, struct pack *fields, const struct error *err, int fd)
{
	struct client *client = call->client;
	AUTO(buf_free) struct buf out = { 0 };

	if (client && call->message.type == MESSAGE_REQUEST) {
		if (err)
			message_error(&out, call->message.id, err, fields);
		else
			message_result(&out, call->message.id, fields);
		peer_send(client->peer, buf_bytes(&out), fd);
	}
	if (client) {
		TAILQ_REMOVE(&client->calls, call, entry);
		client->call_count--;
		client->call_bytes -= call->message.size;
	}
	message_free(&call->message);
	free(call);
}

void call_reply(struct call *call, struct pack *result)
{
	finish(call, result, NULL, -1);
}

void call_reply_fd(struct call *call, struct pack *result, int fd)
{
	finish(call, result, NULL, fd);
}

void call_error(struct call *call, const struct error *err)
{
	finish(call, NULL, err, -1);
}

void call_finish(struct call *call, const struct error *err, struct pack *result)
{
	finish(call, err ? NULL : result, err, -1);
}

void call_error_with(struct call *call, const struct error *err, struct pack *details)
{
	finish(call, details, err, -1);
}

void call_fail(struct call *call, enum error_kind kind, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, kind, format, args);
	va_end(args);
	call_error(call, &err);
}

static void verb_hello(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (value_bool(call->args, "readOnly"))
		call->client->rights &= RIGHT_READ;
	if (value_int(call->args, "wire", WIRE_VERSION) != WIRE_VERSION)
		call->client->rights = 0;
	pack_str(&out, "daemon", daemon_name(setup.daemon));
	pack_int(&out, "wire", WIRE_VERSION);
	pack_int(&out, "revision", WIRE_REVISION);
	pack_str(&out, "version", build_version);
	pack_str(&out, "build", build_id);
	pack_int(&out, "pid", getpid());
	pack_int(&out, "startedAt", daemon_started_at());
	pack_exact(&out, "socket", listener_path(listener));
	pack_exact(&out, "stateRoot", setup.root->path);
	if (call->verb == VERB_STATUS)
		pack_int(&out, "terminals", (int64_t)setup.count_terminals());
	if (setup.describe)
		setup.describe(&out);
	call_reply(call, &out);
}

static void dispatch(struct call *call)
{
	struct client *client = call->client;
	struct bytes name = value_bytes(call->message.method, NULL);
	AUTO(pack_free) struct pack details = { 0 };
	struct error err;

	call->verb = verb_find(name, setup.daemon);
	if (call->verb == VERBS)
		call_fail(call, ERR_UNKNOWN_VERB, "%s %s has no verb '%.*s'",
		          daemon_name(setup.daemon), build_version, (int)MIN(name.len, 64),
		          name.ptr);
	else if (verb_check(call->verb, client->rights, call->args, &err, &details) < 0)
		call_error_with(call, &err, &details);
	else if (client->call_count > CALLS_MAX || client->call_bytes > CALL_BYTES_MAX)
		call_fail(call, ERR_TOO_MANY_CALLS, "this connection has too many calls pending");
	else if (call->verb == VERB_HELLO || call->verb == VERB_STATUS)
		verb_hello(call);
	else
		setup.handlers[call->verb](call);
}

static void on_message(void *context, struct message *m, int *fd UNUSED)
{
	struct client *client = context;

	if (m->type == MESSAGE_RESPONSE) {
		peer_close(client->peer, "it sent a response");
		return;
	}
	struct call *call = xcalloc(1, sizeof *call);
	*call = (struct call){ .client = client, .args = m->body, .message = *m };
	*m = (struct message){ 0 };
	TAILQ_INSERT_TAIL(&client->calls, call, entry);
	client->call_count++;
	client->call_bytes += call->message.size;
	dispatch(call);
}

static void on_drained(void *context)
{
	struct client *client = context;
	struct call *call;

	TAILQ_FOREACH(call, &client->calls, entry)
		if (call->drained)
			call->drained(call);
	if (setup.drained)
		setup.drained(client);
}

static void on_closed(void *context)
{
	struct client *client = context;

	for (struct call *call; (call = TAILQ_FIRST(&client->calls));) {
		TAILQ_REMOVE(&client->calls, call, entry);
		call->client = NULL;
		if (call->abandoned)
			call->abandoned(call);
	}
	if (setup.left)
		setup.left(client);
	TAILQ_REMOVE(&clients, client, entry);
	free(client);
	setup.clients_changed();
}

static void on_acceptable(void *context UNUSED)
{
	static const struct peer_events events = { on_message, on_drained, on_closed };
	int fd = listener_accept(listener);

	if (fd < 0)
		return;
	struct client *client = xcalloc(1, sizeof *client);
	client->rights = RIGHTS_ALL;
	client->pid = socket_peer(fd);
	client->peer = peer_new(fd, true, &events, client);
	TAILQ_INIT(&client->calls);
	TAILQ_INSERT_TAIL(&clients, client, entry);
	setup.clients_changed();
}

int server_start(const struct server_setup *wanted, struct error *err)
{
	setup = *wanted;
	listener = listener_new(setup.root, setup.daemon, err);
	if (!listener)
		return -1;
	io_event_start(&accepting, listener_fd(listener), EV_READ, on_acceptable, NULL);
	return 0;
}

void server_stop(void)
{
	int64_t deadline_ms = clock_now_ms() + FLUSH_MS;
	struct client *client;

	io_event_free(&accepting);
	listener_free(listener);
	listener = NULL;
	TAILQ_FOREACH(client, &clients, entry)
		peer_flush(client->peer, deadline_ms);
}

bool server_has_clients(void)
{
	return !TAILQ_EMPTY(&clients);
}
