/* outbox.h: the lines that wait to be written to the client. */
#pragma once
#include "clients/common/json.h"

/* Zero-initialised is empty. */
struct outbox {
	struct buf lines;
	size_t sent;
};

/* The answers to one JSON-RPC batch, which leave together when the last holder lets go. */
struct batch;
struct batch *batch_new(void);
/* Both are harmless on NULL. */
struct batch *batch_hold(struct batch *b);
void batch_release(struct batch **b, struct outbox *out);

/* Add a message, to the batch if there is one. outbox_add takes the reference. */
void outbox_add(struct outbox *out, struct batch *b, json_t *message);
void outbox_add_text(struct outbox *out, struct batch *b, struct bytes json);

size_t outbox_size(const struct outbox *out);
/* Write what fd takes without blocking, although it is not in that mode: it is not ours alone.
 * Returns 0 or a negative errno. */
int outbox_write(struct outbox *out, int fd);
