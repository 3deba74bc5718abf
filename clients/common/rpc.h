/* rpc.h: a client's connection to padi or kaval, with calls that block.
 *
 * It is closed until its first call, which connects and sends `hello` along with the request.
 * If the connection is lost, rpc_call reconnects and repeats the call with retryAfterMs; the
 * daemon then makes sure that nothing is done twice. A timeout or a malformed reply closes the
 * connection, and a refusal leaves it open. */
#pragma once
#include "clients/common/endpoint.h"
#include "clients/common/hang_check.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/message.h"

enum { RPC_HANDSHAKE_MS = HANG_CHECK_DONE_MS, RPC_ANSWER_MS = 30000 };
#define RPC_FOREVER INT64_MAX

struct rpc_client {
	struct endpoint *endpoint;
	enum daemon daemon;
	/* Options, to set before the first call. */
	enum starting starting;
	int handshake_ms;
	bool any_version, read_only;
	/* Whether to check the daemons for hangs while a reply is late
	 * (clients/common/hang_check.h). */
	enum {
		RPC_CHECKS_OFTEN,
		RPC_CHECKS_ONCE,  /* for a feed, which may rightly be silent for hours */
		RPC_CHECKS_NEVER, /* for a command that must change nothing */
	} checks;
	/* Called with the cause while a reply is late, and with NULL when the wait is over. */
	void (*on_wait)(void *context, const char *text);
	void *context;
	/* For a call that sends notifications before its reply. Each allows the reply RPC_ANSWER_MS
	 * more. */
	struct rpc_stream {
		void (*on_notification)(void *context, value *params);
		void (*before_retry)(void *context, struct pack *args); /* may add to them */
		void *context;
	} stream;

	int fd; /* -1 while closed */
	struct message_reader reader;
	struct message hello;
	struct message refusal; /* if the daemon refused the last call: .error has the details */
	uint32_t last_id;
	bool repeated; /* the last call was sent more than once */
};

/* Connects at the first call. */
struct rpc_client rpc_new(struct endpoint *endpoint, enum daemon daemon);
/* A client that only observes: it starts no daemon, checks for no hang, and accepts any version. */
struct rpc_client rpc_new_passive(struct endpoint *endpoint, enum daemon daemon, int handshake_ms);
void rpc_close(struct rpc_client *c);
/* Connect and exchange `hello`, unless that is done. ERR_INCOMPATIBLE names both versions. */
int rpc_open(struct rpc_client *c, struct error *err);
/* Reconnect after a loss, with the endpoint's back-off and time limit. Fails with ERR_CLOSED. */
int rpc_reopen(struct rpc_client *c, struct error *err);

/* reply, which may be NULL, gets the result as its body. Besides refusals, it fails with ERR_CLOSED
 * or ERR_UNANSWERED; after either, the call may or may not have been served. */
int rpc_call(struct rpc_client *c, enum verb_id verb, struct pack *args, int64_t timeout_ms,
             struct message *reply, struct error *err);
/* The same, for a verb that takes only a terminal. */
int rpc_call_on(struct rpc_client *c, enum verb_id verb, const char *id, struct message *reply,
                struct error *err);
/* One try, on the open connection. */
int rpc_call_once(struct rpc_client *c, enum verb_id verb, struct pack *args, int64_t deadline_ms,
                  struct message *reply, struct error *err);

/* The daemon's message, warning or notice under key, with --host in the commands that it suggests.
 * The caller frees. NULL if it is absent. */
char *rpc_message(const struct rpc_client *c, value *map, const char *key);
/* As message_failed, through rpc_message. Every call does this to its reply. */
bool rpc_failed(const struct rpc_client *c, const struct message *reply, struct error *err);
/* endpoint_caller, for a terminal that is about to start. Its ssh agent is named by a symbolic
 * link, which a later login can point at its own agent. */
int rpc_caller(struct rpc_client *c, const char *path, struct caller *out, struct error *err);

/* Pipelining on the open connection, without retries. rpc_send sends a request, whose id is then
 * c->last_id. rpc_receive waits for the next reply to any request. */
int rpc_send(struct rpc_client *c, enum verb_id verb, struct pack *args, struct error *err);
int rpc_receive(struct rpc_client *c, int64_t deadline_ms, struct message *reply,
                struct error *err);

/* For a client with a loop of its own: read what has arrived into c->reader. Returns 0, or a
 * negative errno: -EAGAIN for nothing, -EPIPE for the end. */
int rpc_read(struct rpc_client *c);
/* Append the request that opens a connection, and check its result once that is in c->hello. */
void rpc_add_hello(const struct rpc_client *c, struct buf *out);
int rpc_check_hello(struct rpc_client *c, struct error *err);
/* Fails if the daemon, by its hello, is too old to know an argument that it must not ignore. */
int rpc_check_revision(const struct rpc_client *c, enum verb_id verb, struct pack *args,
                       struct error *err);
