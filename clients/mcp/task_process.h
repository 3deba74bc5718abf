/* task_process.h: the process that does one task, and the pipe on which it sends messages back. */
#pragma once
#include "clients/common/rpc.h"
#include "clients/mcp/jsonrpc.h"

typedef void task_process_fn(const struct jsonrpc_request *r, struct rpc_client *padi);

/* Zero-initialised is not running. */
struct task_process {
	pid_t pid;
	int fd;
	struct buf received;
	size_t taken, searched; /* offsets in received */
};

/* Run work in a child, which never outlives this process. */
int task_process_start(struct task_process *w, task_process_fn *work,
                       const struct jsonrpc_request *r, struct endpoint *endpoint,
                       struct error *err);
/* Kills and reaps it. Does nothing if it is not running. */
void task_process_end(struct task_process *w);

/* Read once, when fd is readable. Returns false at the end. */
bool task_process_read(struct task_process *w);
/* Take the next whole message, if there is one. It is borrowed until the next read. */
bool task_process_next(struct task_process *w, struct bytes *json, bool *is_answer);

/* In the child. Each takes the reference. */
void task_process_answer(json_t *response);
void task_process_notify(json_t *notification);
