/* sensors/launcher/examine.h: find out how a running agent could be started again with what it has
 * now, and no more.
 *
 * Only two sources are believed: the command that kolu itself was asked to run, and the arguments
 * and environment of a process that the kernel shows to be outside any sandbox. Everything else,
 * such as a reported command line or a confined process's memory, can only lead to a refusal. */
#pragma once
#include "padi/sensors/agents/identify.h"
#include "padi/sensors/launcher/launch_info.h"
#include "padi/sensors/launcher/typed.h"

struct examination {
	struct process root;
	struct launch_request request;
	bool request_is_running;
	struct typed typed;
	/* The last leader that was found inside a sandbox. It is not believed if it then runs a
	 * program, such as bwrap, that is expected to be outside one. Updated by examine(). */
	struct process confined;
};

/* Blocks. *out starts zeroed. */
void examine(struct examination *e, const struct identity *who, struct launch *out);
/* The same from a request alone, for an agent that no longer runs; who needs only call and argv.
 * False, with *out left empty, if the request cannot be repeated. Blocks. */
bool examine_request(const struct launch_request *request, const struct identity *who,
                     bool was_confined, struct launch *out);

struct examination examination_dup(const struct examination *e);
void examination_free(struct examination *e);
