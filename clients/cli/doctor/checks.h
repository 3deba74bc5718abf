/* checks.h: the checks of `kolu doctor`, and their findings. None changes or starts anything. */
#pragma once
#include "clients/cli/daemons.h"

enum severity {
	SEVERITY_OK,
	SEVERITY_NOTE,    /* kolu works, and could do more */
	SEVERITY_PROBLEM, /* something does not work, or terminals are at risk */
};

/* The owner sets endpoint, zeroes the rest, and opens a list in json. */
struct findings {
	const struct endpoint *endpoint;
	struct pack json;
	struct buf text;
	int problems;
};

/* remedy is NULL only with SEVERITY_OK. One that starts with "kolu " is a command, and gets its
 * --host here. */
void finding(struct findings *f, const char *check, enum severity severity, const char *remedy,
             const char *format, ...) PRINTF(5, 6);
#define FINDING_OK(f, check, ...) finding(f, check, SEVERITY_OK, NULL, __VA_ARGS__)

void check_builds(struct findings *f, const struct daemon_state states[static DAEMONS]);
void check_sockets(struct findings *f, const struct root *root,
                   const struct daemon_state states[static DAEMONS]);
/* The units, lingering, what a logout would end, and where the logs are. */
void check_services(struct findings *f, struct invocation *in,
                    const struct daemon_state states[static DAEMONS]);
/* The databases, the saved screens, their disk, and writes that are pending. */
void check_storage(struct findings *f, struct invocation *in, const struct daemon_state *padi);
void check_descriptors(struct findings *f, const struct daemon_state states[static DAEMONS]);
void check_inotify(struct findings *f);
/* git and gh, on the PATH of padi if that is running. */
void check_tools(struct findings *f, pid_t padi);
void check_shell(struct findings *f);
void check_config(struct findings *f);
void check_definitions(struct findings *f);
