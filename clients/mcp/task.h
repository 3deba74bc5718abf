/* task.h: the requests that need padi, from their arrival to their answer.
 *
 * Each runs in a process of its own, with its own connection, so none can hold up another, and
 * ending the process ends the work in padi too. */
#pragma once
#include <poll.h>

#include "clients/mcp/outbox.h"
#include "clients/mcp/worker.h"
#include "proto/lib/list.h"

enum {
	TASKS_LASTING_MAX = 256, /* waits and subscriptions; more are refused */
	TASKS_BRIEF_MAX = 32,    /* others that run at once; more are queued */
	TASKS_MAX = 4096,
	TASKS_BYTES_MAX = 64 * MIB,
	TASKS_RUNNING_MAX = TASKS_LASTING_MAX + TASKS_BRIEF_MAX,
};

enum task_kind { TASK_BRIEF, TASK_WAIT, TASK_SUBSCRIPTION };

struct task_plan {
	worker_fn *work;
	enum task_kind kind;
	/* Optional; each borrows from the request. Tasks of one lane run in the order of their
	 * arrival. A topic names a task that goes on after its answer. */
	const char *lane, *topic;
};

struct task;
struct tasks {
	TAILQ_HEAD(, task) list;
	size_t count, lasting, bytes;
	struct outbox *out;
};

void tasks_init(struct tasks *all, struct outbox *out);
/* Ends every task, with no answer. */
void tasks_free(struct tasks *all);

/* size is that of the request. Fails, with kind "too-many-calls", at a limit. */
int tasks_add(struct tasks *all, const struct request *r, struct batch *batch, size_t size,
              struct task_plan plan, struct error *err);
/* NULL if there is none. Only a task that has yet to answer is found by its id. */
struct task *tasks_find(const struct tasks *all, const json_t *id);
struct task *tasks_find_topic(const struct tasks *all, const char *topic);
/* End it, and say nothing more of it. Harmless on NULL. */
void tasks_cancel(struct tasks *all, struct task *t);
/* End the task of that topic, if there is one. It counts as having succeeded. */
void tasks_end_topic(struct tasks *all, const char *topic);
/* End the waits and the subscriptions, and tell the client. */
void tasks_dismiss_lasting(struct tasks *all);
/* Whether a task of that kind has yet to answer. */
bool tasks_have(const struct tasks *all, enum task_kind kind);

/* Start those whose turn it is, and report progress. Returns when to call again, or INT64_MAX. */
int64_t tasks_tend(struct tasks *all, struct endpoint *endpoint);
/* Fill in what to poll, at most TASKS_RUNNING_MAX, and return how many. */
size_t tasks_watch(const struct tasks *all, struct pollfd *fds);
/* Pass on what the tasks have said. None may have started or ended since tasks_watch. */
void tasks_read(struct tasks *all, const struct pollfd *fds, size_t count);
