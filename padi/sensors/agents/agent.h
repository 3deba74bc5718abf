/* sensors/agents/agent.h: the coding agent in a terminal, by its own signals. No call blocks. */
#pragma once
#include "padi/sensors/launcher/launch_info.h"
#include "proto/lib/loop.h"
#include "proto/lib/process.h"
#include "proto/store/layout.h"
#include "proto/verbs/phase.h"
#include "proto/wire/pack.h"

enum agent_state {
	AGENT_UNKNOWN,
	AGENT_THINKING,
	AGENT_TOOL_USE,
	AGENT_RUNNING_BACKGROUND,
	AGENT_AWAITING_USER,
	AGENT_WAITING,
};

/* Any of the strings but kind and source may be NULL. */
struct agent {
	char *kind;
	enum agent_state state;
	const char *source; /* what the state rests on */
	char *question, *model, *summary;
	char *session_id;
	bool resumable; /* that conversation has had a prompt, so the agent can return to it */
	bool is_new;    /* it has left its conversation for an empty one */
	bool ready;     /* it has got as far as reading its keyboard */
	int64_t since;  /* when it entered this phase */
	/* It has just said that it is blocked, and state will follow unless that was a flicker. */
	bool about_to_ask;

	/* Evidence that a turn has begun, which also holds for a padi that started after the turn:
	 * the output offset of the latest signal that only a turn gives (working, blocked, done or
	 * failed), and the time of the latest prompt in the transcript. Each is 0 if unknown. */
	uint64_t turn_offset;
	int64_t prompt_at;

	struct process process;
	/* How to launch it again: argv is empty for a program that has no adapter. env holds only
	 * the variables that say where its settings and conversations are. */
	struct strv argv, env;
	char *start_directory; /* of its process, when that was first seen */
	char *directory;       /* that it works in */
	bool is_reachable;     /* padi sees that directory under the same path */
};

static inline enum phase agent_phase(const struct agent *a)
{
	return !a || a->state == AGENT_UNKNOWN   ? PHASE_NONE
	       : a->state == AGENT_AWAITING_USER ? PHASE_AWAITING
	       : a->state == AGENT_WAITING       ? PHASE_WAITING
	                                         : PHASE_WORKING;
}

struct agent_watch;

/* stirred asks for another look, and so also tells of any change that a look has found. It only
 * sets a timer, so it may be called from anywhere. */
struct agent_watch *agent_watch_new(loop_fn *stirred, void *context);
/* Harmless on NULL. */
void agent_watch_free(struct agent_watch *w);
/* What an earlier padi had found to be that process's conversation. Call it before the first look.
 * session_id may be NULL. */
void agent_watch_recall(struct agent_watch *w, struct process process, const char *session_id);
/* Moves *request: what kolu has run there. Call it before the first look, and for any later
 * command. */
void agent_watch_expect(struct agent_watch *w, struct launch_request *request);
/* Called at every look at the terminal, so it costs little if nothing has changed. group is the
 * foreground process group, or 0. The store must not be kept. */
void agent_watch_look(struct agent_watch *w, struct process root, pid_t group,
                      const struct store *store);
/* Valid until the event loop's next turn. NULL if there is no agent, or w is NULL. */
const struct agent *agent_watch_get(const struct agent_watch *w);
/* How the agent of agent_watch_get() was started; NULL if that has no adapter. While an agent is
 * starting this may be revised. */
const struct launch *agent_watch_launch(const struct agent_watch *w);
/* Whether a first reading is under way, so that having no agent or no state says nothing yet.
 * w may be NULL. */
bool agent_watch_is_pending(const struct agent_watch *w);

/* Read its files and its screen afresh, beginning at the next look. w may be NULL. */
void agent_watch_refresh(struct agent_watch *w);
/* Whether that is under way, or what was just entered has yet to reach the files. */
bool agent_watch_is_refreshing(const struct agent_watch *w);

/* Whether it has a turn under way that a hang-up would not end, and that Escape does. */
bool agent_watch_needs_interrupt(const struct agent_watch *w);

/* Whether a change is expected that only the screen will show, so that it should be published
 * without kaval's usual delay. w may be NULL. */
bool agent_watch_wants_screen(const struct agent_watch *w);

/* Add a Record's agent, which is nil if there is none. w may be NULL. */
void agent_describe(const struct agent_watch *w, struct pack *out);
/* Add the evidence and the verdict. w may be NULL. */
void agent_explain(const struct agent_watch *w, struct pack *out);

/* What the screen shows of the agent's input box. */
enum agent_box { AGENT_BOX_UNKNOWN, AGENT_BOX_EMPTY, AGENT_BOX_DRAFT };
enum agent_box agent_watch_box(const struct agent_watch *w, const struct store *store);

/* Read the last message of the turn whose prompt came at or after prompted_at, allowing for the
 * transcript being written late. reply is borrowed, and NULL if there is none to be had. done
 * never runs from inside this call, and runs even if the watch is freed first. */
typedef void agent_replied(void *context, const char *reply);
void agent_watch_reply(struct agent_watch *w, int64_t prompted_at, agent_replied *done,
                       void *context);
