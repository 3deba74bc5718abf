/* write_queue.h: the lines that wait to be written to the client. */
#pragma once
#include "proto/wire/json.h"

/* Zero-initialised is empty. */
struct write_queue {
	struct buf lines;
	size_t sent;
};

/* The answers to one JSON-RPC batch, which are queued together when its last reference goes. */
struct batch;
struct batch *batch_new(void);
/* Both take NULL. */
struct batch *batch_hold(struct batch *b);
void batch_release(struct batch **b, struct write_queue *out);

/* Add a message, to the batch if there is one. write_queue_add takes the reference. */
void write_queue_add(struct write_queue *out, struct batch *b, json_t *message);
void write_queue_add_text(struct write_queue *out, struct batch *b, struct bytes json);

size_t write_queue_size(const struct write_queue *out);
/* Write as much as fd takes without blocking. It is shared with other processes, so it is not put
 * in non-blocking mode. Returns 0 or a negative errno. */
int write_queue_flush(struct write_queue *out, int fd);
