/* input_snapshot.h: one look at an active terminal, with all that decides whether to type into it.
 */
#pragma once
#include "padi/terminal/terminal.h"
#include "proto/store/reader.h"

/* Valid until the event loop's next turn. */
struct input_snapshot {
	struct terminal *terminal;
	const struct record *record;
	const struct observed *observed;
	const struct store *store;
	uint64_t human_keys; /* read first, so a write on this condition vouches for the rest */
	struct store_line line;
	struct store_copy said; /* its offset is the output that head and agent account for */
	struct screen_head head;
	const struct agent *agent; /* NULL if there is none, or the sensors were not run */
	int64_t now_ms;
};

/* *out starts zeroed. With observe, the sensors are run. */
int input_snapshot_take(struct terminal *t, bool observe, struct input_snapshot *out,
                        struct error *err);
void input_snapshot_free(struct input_snapshot *v);

/* The offset of the latest mark of that kind; 0 if there has been none. */
static inline uint64_t input_snapshot_mark(const struct input_snapshot *v, enum screen_topic topic)
{
	return v->head.said[topic].offset;
}

/* The latest command line that the shell has told, as it escaped it. The caller frees. */
char *input_snapshot_command_line(const struct input_snapshot *v);
/* Whether the shell's marks say that a command is running; and that its latest starts an agent. */
bool input_snapshot_runs_command(const struct input_snapshot *v);
bool input_snapshot_names_agent(const struct input_snapshot *v);

/* The date of a moment on the monotonic clock. */
int64_t input_snapshot_epoch_ms(int64_t monotonic_ms);
/* Whether the agent has shown a turn since an Enter at that output offset and time. */
bool input_snapshot_shows_turn(const struct agent *a, uint64_t offset, int64_t ms);
/* Until when the agent's state may still be the one from before the latest Enter. In the past if it
 * has shown a turn since. */
int64_t input_snapshot_doubt_ends_ms(const struct agent *a, const struct store_line *line,
                                     int64_t doubt_ms);
/* Whether the program may not have drawn the latest key yet. */
bool input_snapshot_awaits_echo(const struct input_snapshot *v);
/* Fills *err, with kind "draft", and returns -1. */
int input_snapshot_refuse_draft(const struct input_snapshot *v, struct error *err);
/* The conditions of pty_writeIf that no person has typed since the snapshot; with screen, also that
 * there has been no output. */
struct pack input_snapshot_conditions(const struct input_snapshot *v, bool screen);
