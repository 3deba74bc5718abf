/* agents.h: the agents that kolu knows. Every other list of agents is derived from these rows, and
 * each row has an adapter, adapter_PROGRAM in padi/sensors/agents/PROGRAM.c. */
#pragma once

/* AGENT(program, markers, restrictions). The last two are lists of environment variables.
 *   program       The name of the agent's command.
 *   markers       The agent sets these for its children, so a new terminal must not inherit them.
 *   restrictions  These limit what the agent may do, so a relaunch must keep them. */
#define AGENTS(AGENT)                                                                              \
	AGENT(claude,                                                                              \
	      "CLAUDECODE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_ID "                          \
	      "CLAUDE_CODE_CHILD_SESSION",                                                         \
	      "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB")                                                  \
	AGENT(codex, "CODEX_THREAD_ID CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_CI", "")  \
	AGENT(gemini, "GEMINI_CLI",                                                                \
	      "GEMINI_SANDBOX GEMINI_SANDBOX_IMAGE SANDBOX_FLAGS GEMINI_CLI_TRUST_WORKSPACE")      \
	AGENT(opencode, "OPENCODE OPENCODE_PID", "OPENCODE_PERMISSION")

/* AGENTS(one of these) is a whole column as one string of words. */
#define AGENT_PROGRAM(program, markers, restrictions) #program " "
#define AGENT_MARKERS(program, markers, restrictions) markers " "
#define AGENT_RESTRICTIONS(program, markers, restrictions) restrictions " "
