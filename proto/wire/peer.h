/* peer.h: one connection that carries messages, on the event loop.
 *
 * Descriptors go from server to client only: one with the first byte of a message whose body has
 * `fd: true`. A malformed message, a stray descriptor or a client that does not read its replies
 * ends the connection. */
#pragma once
#include "proto/wire/message.h"

struct peer;

struct peer_events {
	/* The handler may move *m and take *fd (-1 if there is none); what it leaves is freed. */
	void (*message)(void *context, struct message *m, int *fd);
	/* The queue has emptied after being backed up. Optional. */
	void (*drained)(void *context);
	/* The last call, made from the loop and never from inside another peer function. */
	void (*closed)(void *context);
};

/* Takes the socket. The peer frees itself after closed. */
struct peer *peer_new(int socket, bool server, const struct peer_events *events, void *context);
/* Close the connection, and log why unless that is NULL. */
void peer_close(struct peer *p, const char *why);

/* Send whole messages, queueing what the socket does not take. fd (or -1) stays the caller's.
 * Replies are bounded by not reading further requests; before a notification, check peer_busy. */
void peer_send(struct peer *p, struct bytes data, int fd);
void peer_notify(struct peer *p, const char *method, struct pack *params, int fd);
/* Whether anything is queued, or the connection is closing. */
bool peer_busy(const struct peer *p);
/* Block until the queue is empty, or the deadline. For a daemon that is exiting. */
void peer_flush(struct peer *p, int64_t deadline_ms);
