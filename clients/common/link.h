/* link.h: a client's connection to padi or kaval, with calls that block.
 * A call survives a restart or a lost link: it is repeated on a new connection, with retryAfterMs,
 * and the verbs see to it that nothing is done twice. */
#pragma once
#include "clients/common/endpoint.h"
#include "clients/common/stall.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/message.h"

enum { LINK_HANDSHAKE_MS = STALL_HEALED_MS, LINK_ANSWER_MS = 30000 };
#define LINK_FOREVER INT64_MAX

struct link {
	struct endpoint *endpoint;
	enum daemon daemon;
	/* Options, to set before the first call. */
	enum starting starting;
	int handshake_ms;
	bool any_version, read_only;
	/* Whether the daemons are made to check each other while an answer is late (stall.h). */
	enum {
		LINK_CHECKS_OFTEN,
		LINK_CHECKS_ONCE,  /* for a feed, which may rightly be silent for hours */
		LINK_CHECKS_NEVER, /* for a verb that must change nothing */
	} checks;
	/* Told what such a wait is for, and then NULL when it is over. */
	void (*on_wait)(void *context, const char *text);
	void *context;

	int fd; /* -1 while closed */
	struct inbox inbox;
	struct message hello;
	struct message refusal; /* if the daemon refused the last call: .error has the details */
	uint32_t last_id;
	bool repeated; /* the last call was sent more than once */
};

/* Connects at the first call. */
struct link link_new(struct endpoint *endpoint, enum daemon daemon);
void link_close(struct link *l);
/* Connect and shake hands, unless that is done. Kind "incompatible" names both versions. */
int link_open(struct link *l, struct error *err);
/* The same after a loss, with the endpoint's patience and pauses. Kind "closed". */
int link_reopen(struct link *l, struct error *err);

/* *reply, which may be NULL, holds the result in its body. Besides the daemon's own, failures have
 * the kinds "closed" and "unanswered"; after either, the call may or may not have been served. */
int link_call(struct link *l, enum verb_id verb, struct pack *args, int64_t timeout_ms,
              struct message *reply, struct error *err);
/* The same, for a verb that takes only a terminal. */
int link_call_on(struct link *l, enum verb_id verb, const char *id, struct message *reply,
                 struct error *err);
/* One try, on the open connection. */
int link_call_once(struct link *l, enum verb_id verb, struct pack *args, int64_t deadline_ms,
                   struct message *reply, struct error *err);

/* For several calls at once on the open connection, with no second try. link_post sends one, whose
 * id is then l->last_id. link_take waits for the answer to any. */
int link_post(struct link *l, enum verb_id verb, struct pack *args, struct error *err);
int link_take(struct link *l, int64_t deadline_ms, struct message *reply, struct error *err);

/* For a client with a loop of its own: read what has arrived into the inbox. Returns 0, or a
 * negative errno: -EAGAIN for nothing, -EPIPE for the end. */
int link_fill(struct link *l);
