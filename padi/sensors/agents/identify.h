/* sensors/agents/identify.h: which agent a process group holds. Reading another process's arguments
 * can wait on its memory, so this is for a thread. */
#pragma once
#include "padi/sensors/agents/adapter.h"

struct identity {
	/* The outermost process of an agent. Without one, the group's oldest; else pid 0. */
	struct process process;
	int64_t started_at;
	struct invocation call;
	/* The rest is for an agent only. */
	struct strv argv;     /* as one would type it */
	struct process inner; /* behind its launchers */
	pid_t inner_own_pid;  /* the pid that it knows itself by, in its PID namespace */
	struct strv env;      /* of that: HOME and the adapter's settings */
	char *directory;
};

/* *out starts zeroed. */
void identify(pid_t group, struct identity *out);
/* If the date has been set back, what it files from now on must still count as after its start. */
void identity_follow_date(struct identity *who);
void identity_free(struct identity *who);

int64_t identify_start_time(struct process p);
