/* transcript_watch.h: read an agent's files on a thread whenever they change.
 *
 * A watch is idle, waiting for its rate limit, or reading. An inotify event or a call of
 * transcript_watch_schedule ends the idle state; during a read, it causes one more read. */
#pragma once
#include "padi/sensors/agents/agent_files.h"
#include "proto/lib/loop.h"

struct transcript_watch;

/* The event loop's copy of what the last read found. */
struct transcript_snapshot {
	struct transcript_facts facts;
	struct transcript_turns turns;
	char *path, *searched;
	const char *reason;
	struct strv env;
	pid_t namespace_pid;
	char *directory;
	bool is_reachable; /* padi sees that directory under the same path */
	int64_t began_ms;  /* when that read began; 0 until the first has finished */
};

/* Called before each read. The watch takes ownership of the result. */
typedef struct pairing_input transcript_watch_input_fn(void *context);

/* Takes *proc. on_result runs after each read. The first read must be scheduled. */
struct transcript_watch *transcript_watch_new(struct agent_process *proc, pid_t group,
                                              transcript_watch_input_fn *get_input,
                                              loop_fn *on_result, void *context);
/* Both are harmless on NULL. */
void transcript_watch_free(struct transcript_watch *w);
void transcript_watch_schedule(struct transcript_watch *w);
const struct transcript_snapshot *transcript_watch_result(const struct transcript_watch *w);
