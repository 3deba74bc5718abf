/* remote.h: requests to `kolu relay` on another host. Clients come here through
 * clients/common/endpoint.h.
 *
 * Each request is one ssh session, which runs find.sh. That script starts the relay, or answers
 * "absent"; then upload.h copies kolu to the host, and the request is made again. greeting.h has
 * the answers, and clients/cli/relay/relay.h the requests.
 *
 * Calls block, keep no state, and may be made by any thread. Failures name the host, and
 * ssh_error.h lists their kinds. */
#pragma once
#include "proto/wire/message.h"

struct remote {
	const char *host; /* has passed ssh_check_host; NULL for this machine */
	bool interactive; /* a person is at the terminal, to see progress and to answer ssh */
	bool is_window;   /* a connection to kaval shares the session's ssh agent and display */
	bool no_upload;   /* use any kolu that is there; fail with ERR_HOST_BARE if there is none */
};

/* Returns a non-blocking socket to a daemon, or -1. The words are those of `kolu relay dial`. */
int remote_connect(const struct remote *r, const char *daemon, const char *starting,
                   struct error *err);
/* Describe a fresh login on the host, for caller_read. path is relative to its home, or NULL. */
int remote_caller(const struct remote *r, const char *path, struct message *out, struct error *err);
/* These two return the exit status, or -1. The first runs a command of the host's kolu, and prints
 * its output without control characters. The second runs any program on our stdin, stdout and
 * stderr. */
int remote_run_command(const struct remote *r, const struct strv *words, struct error *err);
int remote_run_program(const struct remote *r, const struct strv *argv, struct error *err);

/* How a suggested command must begin: "kolu", or "kolu --host HOST". A kolu that remote_run_command
 * has started gives its client's HOST. The result is valid until this thread's next call. */
const char *remote_kolu(const struct remote *r);
/* A copy of text from a program that does not know by which name its host is reached, such as a
 * daemon. Each "`kolu " in it opens a command for that host (docs/wire.md). The caller frees. */
char *remote_add_host(const struct remote *r, const char *text);
