/* sensors/launcher/launch_info.h: what the agent sensor is told of a launch, and what it finds. */
#pragma once
#include "padi/base/launcher.h"

/* What kolu has run in a terminal. */
struct launch_request {
	char *line;            /* shell text; NULL if there was none */
	char *directory;       /* where the terminal started */
	char *path;            /* its PATH */
	bool has_shell;        /* else the line's words are the root process */
	struct strv variables; /* the names of those of --env */
	uint64_t after_offset; /* a command that ends later than this in the output is this one */
};

struct launch {
	struct launcher launcher;
	struct strv argv;  /* the agent's own words */
	unsigned revision; /* how often it has been examined again; examine() leaves this 0 */
	bool is_requested; /* the request started it */
	bool is_retitled;  /* it has written over its arguments, so an earlier look knew more */
};

void launch_request_free(struct launch_request *r);
void launch_free(struct launch *l);
