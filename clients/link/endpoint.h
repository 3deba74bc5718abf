/* endpoint.h: the one seam that turns what the user asked for into a connected socket. */
#pragma once
#include "proto/endpoint/root.h"

struct endpoint {
	const char *socket;     /* a bare padi socket, or NULL */
	const char *state_root; /* NULL for the default, or for the socket's */
	struct root root;       /* opened when first needed */
};

/* From the flags, each of which may be NULL, and then the environment. Connects to nothing. */
int endpoint_choose(const char *socket, const char *state_root, const char *host,
                    struct endpoint *out, struct error *err);

/* Without creating anything. A bare socket's root is known once endpoint_learn has been told. */
struct root *endpoint_root(struct endpoint *e, struct error *err);
void endpoint_learn(struct endpoint *e, const char *state_root);

/* Once connected: let the endpoint's terminals reach this login's ssh agent, and make our
 * SSH_AUTH_SOCK the path by which they do. For a person's window, also offer its display. */
void endpoint_share_login(const struct endpoint *e, bool is_window);

enum starting {
	START_NEVER,
	START_IF_TERMINALS, /* only where a keeper or a worker runs */
	START_ALWAYS,
};

/* Returns a non-blocking socket, or -1; the kind is "not-running" if there is no such daemon. One
 * that holds its lock but does not listen yet is waited for. Only padi is ever started: it starts
 * the others. That is done through systemd where kolu's units are installed. */
int endpoint_dial(struct endpoint *e, enum daemon daemon, enum starting starting,
                  int64_t deadline_ms, struct error *err);
