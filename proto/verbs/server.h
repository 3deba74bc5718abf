/* server.h: a daemon's clients, and the dispatch of their calls by the verb table. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/list.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/peer.h"

struct client {
	TAILQ_ENTRY(client) entry;
	struct peer *peer;
	pid_t pid; /* 0 if it is outside our namespace */
	unsigned rights;
	TAILQ_HEAD(, call) calls;
	size_t call_count, call_bytes;
	void *data; /* the daemon's own */
};

/* A request whose rights and arguments have been checked. It lives until it is answered, once, now
 * or later. If its client leaves first, client becomes NULL and the answer goes nowhere. */
struct call {
	TAILQ_ENTRY(call) entry;
	struct client *client;
	enum verb_id verb;
	value *args;
	struct message message;
	/* Optional: called when the client has left, so that the work can stop. The call must still
	 * be answered. */
	void (*abandoned)(struct call *call);
	/* Optional: called when the client has taken all that was queued for it. It must not answer
	 * any call. */
	void (*drained)(struct call *call);
	void *data;
};

typedef void verb_handler(struct call *call);

struct server_setup {
	struct root *root;
	enum daemon daemon;
	verb_handler *const *handlers;          /* by verb_id; hello and status are built in */
	size_t (*count_terminals)(void);        /* the live ones, for status */
	void (*describe)(struct pack *out);     /* optional; adds to hello and status */
	void (*drained)(struct client *client); /* optional */
	void (*left)(struct client *client);    /* optional */
	void (*clients_changed)(void);
};

int server_start(const struct server_setup *wanted, struct error *err);
/* Stop listening, and give queued replies a moment to leave. */
void server_stop(void);
bool server_has_clients(void);

/* Each frees the call. A NULL result is an empty map. */
void call_reply(struct call *call, struct pack *result);
void call_reply_fd(struct call *call, struct pack *result, int fd);
void call_error(struct call *call, const struct error *err);
/* call_error if err is not NULL; else call_reply. */
void call_finish(struct call *call, const struct error *err, struct pack *result);
/* details, which may be NULL, are further fields of the error, beside its kind and message. */
void call_error_with(struct call *call, const struct error *err, struct pack *details);
void call_fail(struct call *call, enum error_kind kind, const char *format, ...) PRINTF(3, 4);
