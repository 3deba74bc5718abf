/* input_snapshot.h: the state of an active terminal at one moment, with all that decides whether to
 * type into it. */
#pragma once
#include "padi/terminal/terminal.h"
#include "proto/store/reader.h"

/* Valid until the event loop's next turn. */
struct input_snapshot {
	struct terminal *terminal;
	const struct record *record;
	const struct observed *observed;
	const struct store *store;
	/* The count of keys that people have typed. It is read first, so if it is the same at a
	 * write, no key came after anything else here was read. */
	uint64_t human_keys;
	struct store_line line;
	/* A copy without the rows. head and agent reflect the output up to screen.offset. */
	struct store_copy screen;
	struct screen_head head;
	struct {
		uint64_t prompt, input, output, finished;
	} mark; /* the output offset of the shell's latest OSC 133 mark of each kind; 0 if none */
	const struct agent *agent; /* NULL if there is none, or the sensors were not run */
	int64_t now_ms;
};

/* *out starts zeroed. With observe, the sensors are run. */
int input_snapshot_take(struct terminal *t, bool observe, struct input_snapshot *out,
                        struct error *err);
void input_snapshot_free(struct input_snapshot *snap);

/* The latest command line that the shell has reported. The caller frees. */
char *input_snapshot_command_line(const struct input_snapshot *snap);
/* Whether the shell's marks say that a command is running. */
bool input_snapshot_runs_command(const struct input_snapshot *snap);
/* Whether the shell's latest command is an agent. */
bool input_snapshot_names_agent(const struct input_snapshot *snap);

/* Convert a time on the monotonic clock to one since the epoch. */
int64_t epoch_ms_of(int64_t monotonic_ms);
/* Whether the agent has shown a turn since an Enter at that output offset and time. */
bool agent_shows_turn_since(const struct agent *a, uint64_t offset, int64_t ms);
/* An agent gets reaction_ms to react to the latest Enter, and until then its state may be the one
 * from before. Returns when that time ends, or 0 if the agent has shown a turn since. */
int64_t agent_state_stale_until_ms(const struct agent *a, const struct store_line *line,
                                   int64_t reaction_ms);
/* Whether the program may not have drawn the latest key yet. */
bool input_snapshot_awaits_echo(const struct input_snapshot *snap);
/* Fills *err, with ERR_DRAFT, and returns -1. */
int input_snapshot_refuse_draft(const struct input_snapshot *snap, struct error *err);
/* The conditions of pty_writeIf that no person has typed since the snapshot; with screen, also that
 * there has been no output. */
struct pack input_snapshot_conditions(const struct input_snapshot *snap, bool screen);
