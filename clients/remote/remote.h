/* remote.h: requests to `kolu relay` on another host, which is copied there first if need be.
 * Clients come here through clients/common/endpoint.h. Calls block, keep no state, and may be made
 * by any thread. Failures name the host; diagnose.h lists their kinds. */
#pragma once
#include "clients/common/caller.h"
#include "proto/lib/buf.h"

struct remote {
	const char *host;    /* has passed ssh_check_host */
	bool attended;       /* a person is at the terminal, to see progress and to answer ssh */
	bool is_window;      /* a dial of kaval offers the session's ssh agent and display */
	bool copies_nothing; /* use any kolu that is there; kind "host-bare" if there is none */
};

/* Returns a non-blocking socket to a daemon, or -1. The words are those of `kolu relay dial`. */
int remote_dial(const struct remote *r, const char *daemon, const char *starting,
                struct error *err);

/* A fresh login there, in path, which is relative to its home and may be NULL. */
int remote_caller(const struct remote *r, const char *path, struct caller *out, struct error *err);

/* These two return the exit status, or -1. The first runs a verb of that kolu, and shows its output
 * without control characters and with its hints aimed at the host. The second joins any program to
 * our stdin, stdout and stderr. */
int remote_run_verb(const struct remote *r, const struct strv *words, struct error *err);
int remote_run_program(const struct remote *r, const struct strv *argv, struct error *err);

/* Whether a later try may fare better, with nothing done about it. */
bool remote_may_mend(const struct error *why);
