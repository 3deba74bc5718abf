/* queue_reader.h: the calls that wait for a queue's events. Each call gets one reply, so a client
 * that stops reading holds nothing up. */
#pragma once
#include "padi/watch/queue.h"
#include "proto/lib/loop.h"
#include "proto/verbs/server.h"

struct queue_reader {
	struct call *call;
	struct queue *queue;
	/* If there are events for this reader, or it timed out, fills *out and returns true. */
	bool (*answer)(struct queue_reader *r, bool timed_out, struct pack *out);
	/* For the reader of a feed. */
	struct scope scope;
	struct strv warnings;
	int64_t after;    /* its cursor */
	bool opened_feed; /* the feed is new, so its snapshot is for later readers too */

	/* queue_reader_begin sets the rest. */
	TAILQ_ENTRY(queue_reader) entry;
	int64_t began_ms;
	struct timer timeout;
};

/* Moves *request, and answers its call now or later. */
void queue_reader_begin(struct queue_reader *request);
/* Free the fields of a reader that has not begun. */
void queue_reader_clear(struct queue_reader *r);
/* Answer the readers whose queues have new events for them. */
void queue_readers_serve(void);
/* Fail the calls that wait on q, or all calls if q is NULL. */
void queue_readers_fail(const struct queue *q, const struct error *err);
void queue_readers_move(struct queue *from, struct queue *to);
