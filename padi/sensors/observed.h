/* sensors/observed.h: what can be seen of a terminal just now. Sensors fill it in, and never see a
 * record. What cannot be seen keeps its last value. */
#pragma once
#include "padi/git/git_watch.h"
#include "padi/sensors/agents/agent.h"
#include "padi/sensors/nested_shell.h"
#include "padi/sensors/ports/ports.h"
#include "proto/lib/process.h"
#include "proto/store/layout.h"

enum { OBSERVED_QUIET_MS = 1000 };

struct observed {
	/* From the process table. */
	char *directory;
	char foreground[64]; /* empty if unknown */
	char root_name[64];
	bool root_in_foreground;
	pid_t group; /* in the foreground; 0 if unknown */
	struct {
		pid_t leader;     /* of the foreground group; 0 if unknown */
		int64_t cpu_ns;   /* that it and the root process have used */
		int64_t since_ms; /* when that figure was first seen */
		int64_t read_ms;
	} rest;
	/* From the screen store. */
	char *title;
	struct directory_report reported;
	unsigned cols, rows, viewers;
	uint64_t offset;
	int64_t last_activity_at;
	bool busy; /* it has had output within OBSERVED_QUIET_MS */
	/* By the shell's marks. */
	struct {
		bool running;
		int status; /* of the last to finish; -1 if that is unknown, or one runs */
		char *line; /* NULL once a prompt has followed it */
		uint64_t finished_offset; /* in the output, of the last one's end */
	} command;
	int64_t input_ms;     /* when it last had a key, on the monotonic clock; 0 if never */
	bool input_at_prompt; /* some came after the last prompt, and started no command */
	/* These keep themselves up to date. Each is NULL unless it applies. */
	struct git_watch *git;
	struct agent_watch *agent;
	struct port_watch *ports;
	struct nested_shell *nested;
};

void observed_free(struct observed *o);
void observe_processes(struct process root, struct observed *o);
void observe_screen(const struct store *store, struct observed *o);
/* After both of those: take the directory of a shell on an inner terminal, if there is one. */
void observe_nested_shell(struct observed *o);
