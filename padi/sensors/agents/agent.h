/* agent.h: a coding agent in a terminal, as the rest of padi sees it.
 *
 * This folder turns evidence into that value. ../agent_watch.c drives these steps:
 *
 *   1. agent_process    finds the agent among the foreground processes, by their command lines.
 *   2. screen_evidence  reads what it has written to the terminal: its OSC 7501 reports (osc7501),
 *                       its title, and the dialogs and input box that it draws (screen_rules).
 *   3. transcript_watch reads its files on a thread (reader, conversation, transcript_rules) into a
 *                       transcript. If the files name no process, transcript_pairing chooses among
 *                       the conversations by comparing them with the screen (text_match).
 *   4. state_decision   picks one state from 2 and 3.
 *   5. agent_instance   debounces that state, and publishes it as a struct agent. While the agent
 *                       is blocked, dialog_tracker adds its dialog.
 *
 * Each known agent has a definition (proto/agents/), whose rules steps 1 to 3 apply.
 * A program that has no definition is an agent too if it sends OSC 7501 reports; it skips step 3.
 */
#pragma once
#include "padi/sensors/agents/transcript_turn.h"
#include "proto/agents/definition.h"
#include "proto/lib/process.h"
#include "proto/verbs/agent_phase.h"

enum agent_state {
	AGENT_UNKNOWN,
	AGENT_THINKING,
	AGENT_TOOL_USE,
	AGENT_RUNNING_BACKGROUND,
	AGENT_AWAITING_USER,
	AGENT_WAITING,
};

/* What the screen shows of the agent's input box. */
enum agent_box { AGENT_BOX_UNKNOWN, AGENT_BOX_EMPTY, AGENT_BOX_DRAFT };

/* Any of the strings but kind and source may be NULL. */
struct agent {
	const struct definition *definition; /* NULL for a program that only sends reports */
	char *kind;
	enum agent_state state;
	const char *source; /* which evidence gave the state */
	char *question, *model, *summary;
	char *session_id;
	bool resumable;    /* that conversation has had a prompt, so the agent can return to it */
	bool is_new;       /* the agent has left its conversation for an empty one */
	bool ready;        /* it has started to read its keyboard */
	bool about_to_ask; /* it reports being blocked, but state does not show that yet */
	int64_t since;     /* when it entered this phase */
	const struct dialog *dialog; /* set exactly while it is awaiting */
	char *retry;                 /* why its provider is turning requests away, if it is */
	int background;              /* how many tasks or shells it has running beside the turn */
	/* How its last turn ended, by its report or screen; OUTCOME_RUNNING if that does not say.
	 */
	enum turn_outcome reported_outcome;
	const char *reported_message; /* never NULL */

	/* Evidence that a turn has begun, which even a padi that started later can see: the output
	 * offset of the latest report or title that implies a turn, and the time of the latest
	 * prompt in the transcript. Each is 0 if unknown. */
	uint64_t turn_offset;
	int64_t prompt_at;
	const struct transcript_turns *turns; /* never NULL */
	char *transcript_path;

	struct process process;
	int64_t started_at;
	/* How to launch it again. argv is empty for a program that has no definition. env has only
	 * the variables that say where its settings and conversations are. */
	struct strv argv, env;
	char *start_directory; /* of its process, when that was first seen */
	char *directory;       /* where it works now */
	bool is_reachable;     /* padi sees that directory under the same path */
};

static inline enum phase agent_phase(const struct agent *a)
{
	return !a || a->state == AGENT_UNKNOWN   ? PHASE_NONE
	       : a->state == AGENT_AWAITING_USER ? PHASE_AWAITING
	       : a->state == AGENT_WAITING       ? PHASE_WAITING
	                                         : PHASE_WORKING;
}

static inline bool agent_has_known_box(const struct agent *a)
{
	return a && a->definition && a->definition->box.count;
}

static inline bool agent_state_is_working(enum agent_state state)
{
	return agent_phase(&(struct agent){ .state = state }) == PHASE_WORKING;
}

static inline const char *agent_state_name(enum agent_state state)
{
	return (const char *[]){ "unknown",       "thinking", "tool_use", "running_background",
		                 "awaiting_user", "waiting" }[state];
}
