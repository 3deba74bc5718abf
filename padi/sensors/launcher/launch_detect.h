/* launch_detect.h: work out an agent's struct launch. launch.h has the overview. */
#pragma once
#include "padi/sensors/agents/agent_process.h"
#include "padi/sensors/launcher/command_report.h"
#include "padi/sensors/launcher/launch.h"

struct launch_input {
	struct process root;
	struct launch_request request;
	bool request_is_running;
	struct command_report typed;
	/* The last leader that launch_detect found inside a sandbox. It stays untrusted even if it
	 * then executes a program, such as bwrap, that normally stands outside one. */
	struct process confined;
};

/* Blocks. *out starts zeroed. */
void launch_detect(struct launch_input *input, const struct agent_process *proc,
                   struct launch *out);
/* The same from a request alone, for an agent that no longer runs; proc needs only cli and argv.
 * Returns false, and leaves *out empty, if the request cannot be repeated. */
bool launch_detect_from_request(const struct launch_request *request,
                                const struct agent_process *proc, bool was_confined,
                                struct launch *out);

struct launch_input launch_input_dup(const struct launch_input *input);
void launch_input_free(struct launch_input *input);
