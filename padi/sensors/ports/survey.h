/* sensors/ports/survey.h: which terminal's processes hold each listening socket. A terminal's
 * processes are those of its session, and their descendants. */
#pragma once
#include "padi/sensors/ports/listeners.h"
#include "proto/lib/process.h"

struct surveyed_port {
	struct listening socket;
	pid_t root;            /* of its terminal; 0 if it is no terminal's */
	struct process holder; /* the oldest process there that has it open */
	char name[64];
};

struct surveyed_root {
	struct process process;
	/* One of its processes that we may not look into, and whose user has a socket that nobody
	 * was seen to hold. Its pid is 0 if there is none. */
	struct process hidden;
};

/* Zero-initialised is empty. */
struct survey {
	struct surveyed_root *roots; /* the caller's part, in order of pid */
	size_t root_count;
	struct surveyed_port *ports; /* in order of inode */
	size_t port_count;
	uint64_t
	        searched_ticks; /* when processes were last searched, on their start times' clock */
	bool is_searched;       /* for this very survey */
};

void survey_free(struct survey *s);
/* Fill in *s. The processes are searched only if the last survey cannot stand. Blocks. Returns 0
 * or a negative errno. */
int survey_take(struct survey *s, const struct survey *last);
/* NULL if it was not surveyed. */
const struct surveyed_root *survey_find_root(const struct survey *s, struct process root);
/* For qsort and bsearch, of anything that starts with a struct process. */
int survey_by_pid(const void *a, const void *b);
