/* worker.h: the process that does one task, and the pipe on which it sends messages back. */
#pragma once
#include "clients/common/link.h"
#include "clients/mcp/rpc.h"

typedef void worker_fn(const struct rpc_request *r, struct link *padi);

/* Zero-initialised is not running. */
struct worker {
	pid_t pid;
	int fd;
	struct buf received;
	size_t taken, searched; /* offsets in received */
};

/* Run work in a child, which never outlives this process. */
int worker_start(struct worker *w, worker_fn *work, const struct rpc_request *r,
                 struct endpoint *endpoint, struct error *err);
/* Kills and reaps it. Does nothing if it is not running. */
void worker_end(struct worker *w);

/* Read once, when fd is readable. Returns false at the end. */
bool worker_read(struct worker *w);
/* Take the next whole message, if there is one. It is borrowed until the next read. */
bool worker_next(struct worker *w, struct bytes *json, bool *is_answer);

/* In the child. Each takes the reference. */
void worker_answer(json_t *response);
void worker_notify(json_t *notification);
