/* endpoint.h: turn the state root, socket or host that the user chose into a connected socket.
 *
 * Code above it does not ask whether the daemons are on another host. Wherever that would make a
 * difference, a function here gives the answer. Every call may block; clients/common/connector.h
 * connects without blocking. */
#pragma once
#include "clients/common/caller_env.h"
#include "clients/remote/remote.h"
#include "proto/endpoint/root.h"

struct endpoint {
	const char *socket;     /* a bare padi socket, or NULL */
	const char *state_root; /* NULL for the default, or for the socket's */
	struct root root;       /* opened when first needed */
	struct remote remote;   /* its host is NULL for this machine */
};

/* Choose by the flags, each of which may be NULL, and then by the environment. Does not connect. */
int endpoint_choose(const char *socket, const char *state_root, const char *host,
                    struct endpoint *out, struct error *err);

/* Open the state root without creating anything. NULL on failure, and for another host. The root
 * behind a bare socket is known only after endpoint_set_root has been given it. */
struct root *endpoint_root(struct endpoint *e, struct error *err);
void endpoint_set_root(struct endpoint *e, const char *state_root);

enum starting {
	START_NEVER,
	START_IF_TERMINALS, /* only where a keeper or a worker runs */
	START_IF_KILLED,    /* also where a killed padi has left its socket behind */
	START_IF_SAVED,     /* as START_IF_TERMINALS, and where any terminal is saved */
	START_ALWAYS,
};
/* How many terminals of the opened root have a saved screen. */
size_t endpoint_count_saved_terminals(const struct endpoint *e);
const char *endpoint_starting_name(enum starting starting);

/* Returns a non-blocking socket, or -1; ERR_NOT_RUNNING means that there is no such daemon. A
 * daemon that holds its lock but does not listen yet is waited for. Only padi is started here,
 * through systemd if the units are installed; it starts the others. For another host, the timeouts
 * of ssh replace the deadline, and failures are ERR_HOST_*. */
int endpoint_connect(struct endpoint *e, enum daemon daemon, enum starting starting,
                     int64_t deadline_ms, struct error *err);

/* Timeouts and retries. */

/* The shortest timeout that a call may have, to allow for the network. */
int endpoint_min_timeout_ms(const struct endpoint *e);
/* Whether the error means that the network is down, so that a later try may work. */
bool endpoint_is_network_down(const struct endpoint *e, const struct error *why);
/* For how long to keep reconnecting after a loss, if the last try failed with that error. */
int64_t endpoint_retry_limit_ms(const struct endpoint *e, const struct error *why);
/* The pause before the next try, after that many failures in a row. */
int endpoint_backoff_ms(const struct endpoint *e, int failures);

/* Describe what a call is waiting for. The caller frees. NULL if all local daemons answer. */
char *endpoint_describe_wait(struct endpoint *e, enum daemon daemon);

/* The caller. */

/* Whether terminals can use our directory and our files, and we might be running in one. */
bool endpoint_sees_caller(const struct endpoint *e);
/* Describe what a new terminal in path inherits: this process's environment or, on another host,
 * that of a fresh login. With path NULL it starts in our directory, or in the home on that host. */
int endpoint_caller(struct endpoint *e, const char *path, struct caller *out, struct error *err);
/* Once connected, make this login's ssh agent available to the terminals, and set our SSH_AUTH_SOCK
 * to the symlink by which they reach it. For a person's window, share its display too. */
void endpoint_share_login(struct endpoint *e, bool is_window);

/* Before creating a terminal, make sure that it can have our priority and privileges. */
void endpoint_lift_restrictions(struct endpoint *e);

/* The machine. */

/* The name by which the user knows it. The caller frees. */
char *endpoint_machine_name(const struct endpoint *e);
/* How a suggested command must begin to act on that machine: "kolu", or "kolu --host HOST". */
static inline const char *endpoint_kolu(const struct endpoint *e)
{
	return remote_kolu(&e->remote);
}
/* A copy of a daemon's message, with --host in the commands that it suggests. The caller frees. */
static inline char *endpoint_add_host(const struct endpoint *e, const char *message)
{
	return remote_add_host(&e->remote, message);
}

enum { ENDPOINT_HERE = -2 };
/* On another host, these run a command of its kolu, or any program without a terminal. They return
 * the exit status, or -1. On this machine they return ENDPOINT_HERE, and the caller does the
 * job. */
int endpoint_run_command(const struct endpoint *e, const struct strv *words, struct error *err);
int endpoint_run_program(const struct endpoint *e, const struct strv *argv, struct error *err);
