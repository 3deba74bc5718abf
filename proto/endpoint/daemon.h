/* daemon.h: the start-up code that the three daemons share. */
#pragma once
#include "proto/endpoint/root.h"

struct daemon_options {
	const char *state_root; /* NULL for the default */
	bool linked;            /* --link: whoever started us listens on LAUNCH_SOCKET_FD */
	bool trial;             /* --trial: a new build, whose upgrade may roll back */
	int resume_fd;          /* --resume FD: state handed across execve; else -1 */
};

/* Read the arguments (answering --help and --version, and exiting on a wrong one), name the
 * process, and set its signals and limits. TERM, HUP and INT are blocked, to be read through
 * signals_open. */
struct daemon_options daemon_begin(enum daemon daemon, const char *summary, int argc, char **argv);

/* The root whose lock file we were handed, or else the one that the options name. */
int daemon_open_root(const struct daemon_options *options, struct root *out, struct error *err);

/* A systemd without a journal gives its services /dev/null as stderr. In that case, log to the
 * root's file instead. */
void daemon_redirect_log(const struct root *root, enum daemon daemon);

/* When this program began, in epoch milliseconds. */
int64_t daemon_started_at(void);
