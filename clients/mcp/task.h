/* task.h: the requests that need padi, from their arrival to their answer.
 *
 * A task is queued until there is room for it and no earlier task has its order_key. Then it runs
 * in a process of its own, with its own connection, so no task can hold up another, and killing the
 * process ends the work in padi too. A task is removed when it is answered or cancelled, or its
 * process dies. One with a topic stays after its answer, to send notifications. */
#pragma once
#include <poll.h>

#include "clients/mcp/task_process.h"
#include "clients/mcp/write_queue.h"
#include "proto/lib/list.h"

enum {
	TASKS_WAITS_MAX = 256, /* waits and subscriptions; more are refused */
	TASKS_SHORT_MAX = 32,  /* others that run at once; more are queued */
	TASKS_MAX = 4096,
	TASKS_BYTES_MAX = 64 * MIB,
	TASKS_RUNNING_MAX = TASKS_WAITS_MAX + TASKS_SHORT_MAX,
};

enum task_kind { TASK_SHORT, TASK_WAIT, TASK_SUBSCRIPTION };

struct task_spec {
	task_process_fn *work;
	enum task_kind kind;
	/* Optional; both borrow from the request. Tasks with the same order_key run one at a time,
	 * in order. The topic is the URI of a subscription. */
	const char *order_key, *topic;
};

struct task;
struct tasks {
	TAILQ_HEAD(, task) list;
	size_t count, waits, bytes;
	struct write_queue *out;
};

void tasks_init(struct tasks *all, struct write_queue *out);

/* size is that of the request. Fails with ERR_TOO_MANY_CALLS at a limit. */
int tasks_add(struct tasks *all, const struct jsonrpc_request *r, struct batch *batch, size_t size,
              struct task_spec spec, struct error *err);
/* NULL if there is none. Only a task that has yet to answer is found by its id. */
struct task *tasks_find(const struct tasks *all, const json_t *id);
struct task *tasks_find_topic(const struct tasks *all, const char *topic);
/* Remove it without an answer. Takes NULL. */
void tasks_cancel(struct tasks *all, struct task *t);
/* End the task of that topic, if there is one. It counts as having succeeded. */
void tasks_end_topic(struct tasks *all, const char *topic);
/* End the waits and the subscriptions, and answer them. */
void tasks_end_waits(struct tasks *all);
/* Whether a task of that kind has yet to answer. */
bool tasks_have(const struct tasks *all, enum task_kind kind);

/* Start the tasks that may run, and report progress. Returns when to call again, or INT64_MAX. */
int64_t tasks_schedule(struct tasks *all, struct endpoint *endpoint);
/* Fill in what to poll, at most TASKS_RUNNING_MAX, and return how many. */
size_t tasks_pollfds(const struct tasks *all, struct pollfd *fds);
/* Queue the tasks' messages. No task may have started or ended since tasks_pollfds. */
void tasks_read(struct tasks *all, const struct pollfd *fds, size_t count);
