#include "clients/common/rpc.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum {
	ANY_ID = -1,
	HELLO_ID = 0,
	READ_SIZE = 64 * KIB,
	RETRY_US = 2000,
	QUICK_LOSS_MS = 1000,
	QUICK_LOSSES_MAX = 1000, /* in a row; the call itself may be crashing the daemon */
};

struct rpc_client rpc_new(struct endpoint *endpoint, enum daemon daemon)
{
	return (struct rpc_client){
		.endpoint = endpoint,
		.daemon = daemon,
		.starting = START_ALWAYS,
		.handshake_ms = (int)clock_env_ms("KOLU_TEST_HANDSHAKE_MS", RPC_HANDSHAKE_MS),
		.fd = -1,
		.reader = message_reader_new(false),
	};
}

struct rpc_client rpc_new_passive(struct endpoint *endpoint, enum daemon daemon, int handshake_ms)
{
	struct rpc_client c = rpc_new(endpoint, daemon);

	c.starting = START_NEVER;
	c.checks = RPC_CHECKS_NEVER;
	c.any_version = true;
	c.handshake_ms = handshake_ms;
	return c;
}

char *rpc_message(const struct rpc_client *c, value *map, const char *key)
{
	AUTO(freep) char *text = value_strdup(map, key);

	return text ? endpoint_add_host(c->endpoint, text) : NULL;
}

bool rpc_failed(const struct rpc_client *c, const struct message *reply, struct error *err)
{
	AUTO(freep) char *message = rpc_message(c, reply->error, "message");

	if (message_failed(reply, err) && message)
		error_set(err, err->kind, "%s", message);
	return reply->error;
}

void rpc_close(struct rpc_client *c)
{
	closep(&c->fd);
	message_reader_free(&c->reader);
	message_free(&c->hello);
	message_free(&c->refusal);
}

int rpc_read(struct rpc_client *c)
{
	ssize_t n = recv(c->fd, message_reader_reserve(&c->reader, READ_SIZE), READ_SIZE, 0);

	if (n <= 0)
		return n < 0 && (errno == EAGAIN || errno == EINTR) ? -EAGAIN : -EPIPE;
	c->reader.data.len += (size_t)n;
	return 0;
}

static int send_all(const struct rpc_client *c, struct bytes data, int64_t deadline_ms)
{
	int rc = 0;

	while (data.len && rc == 0) {
		ssize_t n = send(c->fd, data.ptr, data.len, MSG_NOSIGNAL);

		if (n >= 0)
			data = bytes_skip(data, (size_t)n);
		else
			rc = errno == EAGAIN || errno == EINTR
			             ? fd_await(c->fd, POLLOUT, deadline_ms)
			             : -EPIPE;
	}
	return rc;
}

struct reply_wait {
	struct rpc_client *client;
	struct hang_check hang_check;
	int timer; /* a timerfd for the next check; -1 for none */
	bool shows_note;
};

static void set_timer(const struct reply_wait *w)
{
	int ms = clock_left_ms(w->hang_check.due_ms) + 1;
	struct itimerspec when = { .it_value = { ms / 1000, ms % 1000 * 1000000L } };

	timerfd_settime(w->timer, 0, &when, NULL);
}

static void reply_wait_end(struct reply_wait *w)
{
	closep(&w->timer);
	if (w->shows_note)
		w->client->on_wait(w->client->context, NULL);
}

static void check_for_hang(struct reply_wait *w, bool is_handshake)
{
	struct rpc_client *c = w->client;
	bool is_local = c->endpoint->root.path;

	hang_check_step(&w->hang_check, &c->endpoint->root);
	/* Remote daemons cannot be probed, so only a slow handshake is reported. */
	AUTO(freep)
	char *text = c->on_wait && (is_local || is_handshake)
	                     ? endpoint_describe_wait(c->endpoint, c->daemon)
	                     : NULL;
	if (c->on_wait && (text || w->shows_note))
		c->on_wait(c->context, text);
	w->shows_note = text;
	if (is_handshake || (is_local && c->checks == RPC_CHECKS_OFTEN))
		set_timer(w);
	else
		closep(&w->timer);
}

static int receive_reply(struct rpc_client *c, int64_t id, int64_t deadline_ms, struct message *out)
{
	AUTO(reply_wait_end)
	struct reply_wait w = { .client = c, .hang_check = hang_check_begin(), .timer = -1 };

	if (c->checks != RPC_CHECKS_NEVER) {
		w.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
		set_timer(&w);
	}
	for (;;) {
		struct pollfd polled[] = { { c->fd, POLLIN, 0 }, { w.timer, POLLIN, 0 } };
		int rc = message_reader_next(&c->reader, out);

		if (rc == 0 && out->type == MESSAGE_RESPONSE && (out->id == id || id == ANY_ID))
			return 0;
		if (rc == 0 && out->type == MESSAGE_NOTIFICATION && c->stream.on_notification) {
			c->stream.on_notification(c->stream.context, out->body);
			deadline_ms = MAX(deadline_ms, clock_now_ms() + RPC_ANSWER_MS);
		}
		message_free(out);
		if (rc == -EAGAIN && !poll(polled, COUNT(polled), clock_left_ms(deadline_ms)) &&
		    clock_now_ms() >= deadline_ms)
			return -ETIMEDOUT;
		if (polled[0].revents)
			rc = rpc_read(c);
		else if (polled[1].revents)
			check_for_hang(&w, id == HELLO_ID);
		if (rc < 0 && rc != -EAGAIN)
			return rc;
	}
}

/* Send any requests, and take the reply to one. */
static int exchange(struct rpc_client *c, struct bytes requests, int64_t id, int64_t deadline_ms,
                    struct message *reply, struct error *err)
{
	AUTO(message_free) struct message m = { 0 };
	const char *name = daemon_name(c->daemon);
	int rc = send_all(c, requests, deadline_ms);

	if (rc == 0)
		rc = receive_reply(c, id, deadline_ms, &m);
	if (rc < 0)
		rpc_close(c);
	if (rc == -EPIPE)
		return FAIL(err, ERR_CLOSED, "the connection to %s was lost", name);
	if (rc == -ETIMEDOUT)
		return FAIL(err, ERR_UNANSWERED, "%s does not answer", name);
	if (rc < 0)
		return FAIL(err, ERR_INCOMPATIBLE, "what answers there does not speak like %s",
		            name);
	bool failed = rpc_failed(c, &m, err);
	struct message *destination = failed ? &c->refusal : reply;

	message_free(&c->refusal);
	if (destination) {
		*destination = m;
		m = (struct message){ 0 };
	}
	return failed ? -1 : 0;
}

int rpc_check_hello(struct rpc_client *c, struct error *err)
{
	value *hello = c->hello.body;
	AUTO(freep) char *build = value_strdup(hello, "build");
	AUTO(freep) char *state_root = value_strdup(hello, "stateRoot");
	const char *name = daemon_name(c->daemon);

	if (!value_is(hello, "daemon", name))
		return FAIL(err, ERR_INCOMPATIBLE, "that socket is not %s's", name);
	if (!c->any_version && value_int(hello, "wire", 0) != WIRE_VERSION)
		return FAIL(err, ERR_INCOMPATIBLE,
		            "%s (build %.16s) speaks wire version %" PRId64
		            " and this kolu (build %s) speaks %d. It was left running; "
		            "`%s upgrade` replaces it and keeps the terminals",
		            name, build ? build : "unknown", value_int(hello, "wire", 0), build_id,
		            WIRE_VERSION, endpoint_kolu(c->endpoint));
	endpoint_set_root(c->endpoint, state_root);
	return 0;
}

void rpc_add_hello(const struct rpc_client *c, struct buf *out)
{
	AUTO(pack_free) struct pack args = { 0 };

	if (!c->any_version)
		pack_int(&args, "wire", WIRE_VERSION);
	if (c->read_only)
		pack_bool(&args, "readOnly", true);
	message_request(out, HELLO_ID, verbs[VERB_HELLO].name, &args);
}

/* Sending the first request with the hello saves a round trip. It is safe, as a daemon of another
 * version refuses all that follows the hello. */
static int handshake(struct rpc_client *c, struct bytes first_request, int64_t deadline_ms,
                     struct error *err)
{
	AUTO(buf_free) struct buf requests = { 0 };

	rpc_add_hello(c, &requests);
	buf_add(&requests, first_request.ptr, first_request.len);
	deadline_ms = MAX(deadline_ms, clock_now_ms() + endpoint_min_timeout_ms(c->endpoint));
	if (exchange(c, buf_bytes(&requests), HELLO_ID, deadline_ms, &c->hello, err) == 0 &&
	    rpc_check_hello(c, err) == 0)
		return 0;
	rpc_close(c);
	return -1;
}

static int connect_client(struct rpc_client *c, int64_t deadline_ms, struct error *err)
{
	c->fd = endpoint_connect(c->endpoint, c->daemon, c->starting, deadline_ms, err);
	return c->fd < 0 ? -1 : 0;
}

int rpc_open(struct rpc_client *c, struct error *err)
{
	int64_t deadline_ms = clock_now_ms() + c->handshake_ms;

	while (c->fd < 0) {
		if (connect_client(c, deadline_ms, err) < 0)
			return -1;
		if (handshake(c, bytes_of(""), deadline_ms, err) == 0)
			break;
		if (err->kind != ERR_CLOSED || clock_now_ms() >= deadline_ms)
			return -1;
		usleep(RETRY_US); /* we reached a daemon that was exiting */
	}
	return 0;
}

/* The first argument that is set, and that a daemon of that revision would ignore; or NULL. */
static const struct arg *find_later_arg(enum verb_id verb, struct pack *args, int64_t revision)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	value *given = NULL;

	for (const struct arg *arg = verbs[verb].args; arg->name; arg++) {
		if (arg->revision <= revision)
			continue;
		if (!given)
			given = value_unpack(pack_finish(args), &room);
		if (arg->type == ARG_BOOL ? value_bool(given, arg->name)
		                          : !!value_get(given, arg->name))
			return arg;
	}
	return NULL;
}

int rpc_check_revision(const struct rpc_client *c, enum verb_id verb, struct pack *args,
                       struct error *err)
{
	const struct arg *arg = find_later_arg(verb, args, value_int(c->hello.body, "revision", 0));

	if (!arg)
		return 0;
	return FAIL(err, ERR_INCOMPATIBLE,
	            "the running %s is older and would ignore `%s`, so nothing was done; "
	            "`%s upgrade` replaces it and keeps the terminals",
	            daemon_name(c->daemon), arg->name, endpoint_kolu(c->endpoint));
}

int rpc_call_once(struct rpc_client *c, enum verb_id verb, struct pack *args, int64_t deadline_ms,
                  struct message *reply, struct error *err)
{
	AUTO(buf_free) struct buf request = { 0 };

	message_request(&request, ++c->last_id, verbs[verb].name, args);
	if (request.len > WIRE_REQUEST_MAX)
		return FAIL(err, ERR_TOO_LARGE, "the request is over the limit of %d MiB",
		            WIRE_REQUEST_MAX / MIB);
	if (!c->hello.zone) {
		/* The request goes with the hello, unless it depends on the answer to that. */
		struct bytes early =
		        find_later_arg(verb, args, 0) ? bytes_of("") : buf_bytes(&request);

		if (handshake(c, early, clock_now_ms() + c->handshake_ms, err) < 0)
			return -1;
		request.len -= early.len;
	}
	if (rpc_check_revision(c, verb, args, err) < 0)
		return -1;
	deadline_ms = MAX(deadline_ms, clock_now_ms() + endpoint_min_timeout_ms(c->endpoint));
	return exchange(c, buf_bytes(&request), c->last_id, deadline_ms, reply, err);
}

int rpc_send(struct rpc_client *c, enum verb_id verb, struct pack *args, struct error *err)
{
	AUTO(buf_free) struct buf request = { 0 };

	message_request(&request, ++c->last_id, verbs[verb].name, args);
	if (send_all(c, buf_bytes(&request), clock_now_ms() + RPC_ANSWER_MS) == 0)
		return 0;
	rpc_close(c);
	return FAIL(err, ERR_CLOSED, "the connection to %s was lost", daemon_name(c->daemon));
}

int rpc_receive(struct rpc_client *c, int64_t deadline_ms, struct message *reply, struct error *err)
{
	return exchange(c, bytes_of(""), ANY_ID, deadline_ms, reply, err);
}

static int reopen(struct rpc_client *c, int64_t deadline_ms, struct error *err)
{
	int64_t lost_ms = clock_now_ms();
	struct error why;
	int failures = 0;

	do {
		int pause_ms = endpoint_backoff_ms(c->endpoint, failures++);

		poll(NULL, 0, MIN(pause_ms, clock_left_ms(deadline_ms)));
		if (rpc_open(c, &why) == 0)
			return 0;
	} while (clock_now_ms() <
	         MIN(deadline_ms, lost_ms + endpoint_retry_limit_ms(c->endpoint, &why)));
	return FAIL(err, ERR_CLOSED, "the connection to %s was lost: %s", daemon_name(c->daemon),
	            why.message);
}

int rpc_reopen(struct rpc_client *c, struct error *err)
{
	return reopen(c, RPC_FOREVER, err);
}

int rpc_call(struct rpc_client *c, enum verb_id verb, struct pack *args, int64_t timeout_ms,
             struct message *reply, struct error *err)
{
	AUTO(pack_free) struct pack none = { 0 };

	args = args ? args : &none;
	c->repeated = false;
	if (c->fd < 0 && connect_client(c, clock_now_ms() + c->handshake_ms, err) < 0)
		return -1;
	if (verb == VERB_CREATE || verb == VERB_WAKE || verb == VERB_RESTORE)
		endpoint_lift_restrictions(c->endpoint);
	int64_t began_ms = clock_boot_ms();
	int64_t deadline_ms = timeout_ms == RPC_FOREVER ? timeout_ms : clock_now_ms() + timeout_ms;

	for (int quick_losses = 0;;) {
		int64_t tried_ms = clock_now_ms();

		if (rpc_call_once(c, verb, args, deadline_ms, reply, err) == 0)
			return 0;
		quick_losses = clock_now_ms() - tried_ms < QUICK_LOSS_MS ? quick_losses + 1 : 0;
		if (c->fd >= 0 || err->kind != ERR_CLOSED || quick_losses > QUICK_LOSSES_MAX ||
		    reopen(c, deadline_ms, err) < 0)
			return -1;
		c->repeated = true;
		pack_int(args, "retryAfterMs", clock_boot_ms() - began_ms);
		if (c->stream.before_retry)
			c->stream.before_retry(c->stream.context, args);
	}
}

int rpc_call_on(struct rpc_client *c, enum verb_id verb, const char *id, struct message *reply,
                struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "id", id);
	return rpc_call(c, verb, &args, RPC_ANSWER_MS, reply, err);
}

int rpc_caller(struct rpc_client *c, const char *path, struct caller *out, struct error *err)
{
	if (endpoint_caller(c->endpoint, path, out, err) < 0)
		return -1;
	if (!getenv("SSH_AUTH_SOCK") || !endpoint_sees_caller(c->endpoint))
		return 0;
	if (rpc_open(c, err) < 0)
		return -1;
	endpoint_share_login(c->endpoint, false);
	env_set(&out->env, "SSH_AUTH_SOCK", getenv("SSH_AUTH_SOCK"));
	return 0;
}
