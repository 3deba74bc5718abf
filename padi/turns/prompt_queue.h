/* prompt_queue.h: prompts that wait for their turn.
 *
 * The first is submitted when the agent waits with an empty input box, by a sender like that of
 * `ask`. It leaves the queue when the agent has taken it. Its token is stored with it, so after a
 * restart the next sender finds kaval's receipts and goes on from there. submitted.h keeps it from
 * being repeated when those are lost. The queue is held while something has gone wrong that nobody
 * has seen (attention.h). */
#pragma once
#include "padi/turns/tracker.h"

enum { PROMPT_QUEUE_MAX = 200, PROMPT_QUEUE_BYTES_MAX = 8 * MIB };

/* args has the `text`. Fails if that could never be submitted to an agent. */
int prompt_queue_check_text(value *args, struct error *err);
/* done runs once the prompt is on the disk, and never from inside this call. After a failure it is
 * not queued. A call that repeats a token gets the same ticket. */
typedef void prompt_queued(void *context, int64_t ticket, const struct error *err);
void prompt_queue_add(struct terminal *t, value *args, int64_t token, prompt_queued *done,
                      void *context);
/* Fails if there is no such prompt, or it is being typed. */
int prompt_queue_cancel(struct tracker *k, int64_t ticket, struct error *err);

/* Why the first prompt is not being delivered: "attention", "agent", "dialog", "draft", "disk" or
 * "turn". NULL if it is, or if the queue is empty. */
const char *prompt_queue_obstacle(const struct tracker *k);
/* Whether a prompt that was queued by that time will be delivered with nobody's help. */
bool prompt_queue_is_flowing(const struct tracker *k, int64_t queued_by_at);

/* Call it on each update. */
void prompt_queue_update(struct tracker *k);
