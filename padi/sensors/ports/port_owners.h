/* port_owners.h: which terminal's processes hold each listening socket. A terminal's processes are
 * those of its session, and their descendants. */
#pragma once
#include "padi/sensors/ports/listeners.h"
#include "proto/lib/process.h"

struct owned_port {
	struct tcp_listener socket;
	pid_t root;            /* the root process of its terminal; 0 if no terminal has it */
	struct process holder; /* that terminal's oldest process that has it open */
	char name[64];         /* the holder's */
};

struct terminal_root {
	struct process process;
	/* One of the terminal's processes whose descriptors we may not read, and whose user has a
	 * socket with no known holder. Its pid is 0 if there is none. */
	struct process unreadable;
};

/* Zero-initialised is empty. */
struct port_owners {
	struct terminal_root *roots; /* allocated by the caller, sorted by pid */
	size_t root_count;
	struct owned_port *ports; /* sorted by inode */
	size_t port_count;
	uint64_t searched_ticks; /* when processes were last searched, in clock ticks since boot */
	bool is_searched;        /* this scan searched them */
};

void port_owners_free(struct port_owners *o);
/* Fill in the rest of *o. The processes are searched only if the last result no longer holds.
 * Blocks. Returns 0 or a negative errno. */
int port_owners_scan(struct port_owners *o, const struct port_owners *last);
/* NULL if the root was not part of the scan. */
const struct terminal_root *port_owners_find_root(const struct port_owners *o, struct process root);
/* For qsort and bsearch, of anything that starts with a struct process. */
int port_owners_by_pid(const void *a, const void *b);
