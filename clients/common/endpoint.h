/* endpoint.h: the one seam that turns what the user asked for into a connected socket.
 *
 * Nothing above it asks whether the daemons are on another host. What would differ is a question
 * that the endpoint answers. Every call may block; dial.h has a dial that does not. */
#pragma once
#include "clients/remote/remote.h"
#include "proto/endpoint/root.h"

struct endpoint {
	const char *socket;     /* a bare padi socket, or NULL */
	const char *state_root; /* NULL for the default, or for the socket's */
	struct root root;       /* opened when first needed */
	struct remote remote;   /* its host is NULL for this machine */
};

/* From the flags, each of which may be NULL, and then the environment. Connects to nothing. */
int endpoint_choose(const char *socket, const char *state_root, const char *host,
                    struct endpoint *out, struct error *err);

/* Without creating anything. A bare socket's root is known once endpoint_learn has been told. Only
 * a verb that endpoint_hand_over has left to us can count on one. */
struct root *endpoint_root(struct endpoint *e, struct error *err);
void endpoint_learn(struct endpoint *e, const char *state_root);

enum starting {
	START_NEVER,
	START_IF_TERMINALS, /* only where a keeper or a worker runs */
	START_IF_KILLED,    /* also where a padi has left its socket behind */
	START_IF_KEPT,      /* as START_IF_TERMINALS, and where endpoint_keeps_terminals */
	START_ALWAYS,
};
/* Whether the opened root has saved any terminal, of which only a padi could tell more. */
bool endpoint_keeps_terminals(const struct endpoint *e);
const char *endpoint_starting_name(enum starting starting);

/* Returns a non-blocking socket, or -1; the kind is "not-running" if there is no such daemon. One
 * that holds its lock but does not listen yet is waited for. Only padi is ever started, unless
 * the keeper does that: it starts the others. That is done through systemd where kolu's units are
 * installed. The way to a host has limits of its own in place of the deadline, and its failures
 * have kinds that start with "host-".
 */
int endpoint_dial(struct endpoint *e, enum daemon daemon, enum starting starting,
                  int64_t deadline_ms, struct error *err);

/* Time and loss. */

/* The least time that a daemon must be given for an answer, however quick it is. */
int endpoint_slack_ms(const struct endpoint *e);
/* Whether a dial or a call failed for want of a way to the daemons, which may come back. */
bool endpoint_is_cut_off(const struct endpoint *e, const struct error *why);
/* For how long after a loss to keep dialling, when a dial has failed so. */
int64_t endpoint_patience_ms(const struct endpoint *e, const struct error *why);
/* The pause before the next dial, after that many failures in a row. */
int endpoint_pause_ms(const struct endpoint *e, int failures);

/* What a call to that daemon is waiting for, in words. The caller frees. NULL if nothing is amiss.
 */
char *endpoint_describe_wait(struct endpoint *e, enum daemon daemon);

/* The caller. */

/* Whether terminals can use our directory and our files, and could be holding us. */
bool endpoint_sees_caller(const struct endpoint *e);
/* What a new terminal inherits, and where path leads; NULL is the default directory. That is this
 * process, or on a host a fresh login in its home. */
int endpoint_caller(struct endpoint *e, const char *path, struct caller *out, struct error *err);
/* Once connected: let the endpoint's terminals reach this login's ssh agent, and make our
 * SSH_AUTH_SOCK the path by which they do. For a person's window, also offer its display. */
void endpoint_share_login(struct endpoint *e, bool is_window);

/* Before asking for a terminal: see to it that it can have our priority and privileges. */
void endpoint_lift_restrictions(struct endpoint *e);

/* The machine. */

/* What the user calls it. The caller frees. */
char *endpoint_machine_name(const struct endpoint *e);
/* A copy of a message, in which the commands that it suggests act on that machine. The caller
 * frees. */
char *endpoint_aim(const struct endpoint *e, const char *message);

enum { ENDPOINT_HERE = -2 };
/* These have a verb run by the kolu of the daemons' machine, and a program run there with no
 * terminal of kolu's. They return its exit status, or -1, or ENDPOINT_HERE if that is our job. */
int endpoint_hand_over(const struct endpoint *e, const struct strv *words, struct error *err);
int endpoint_run_plainly(const struct endpoint *e, const struct strv *argv, struct error *err);
