/* watch/reader.h: the calls that wait for a queue's events. Each gets one reply, so a client that
 * stops reading holds nothing up. */
#pragma once
#include "padi/watch/queue.h"
#include "proto/lib/loop.h"
#include "proto/verbs/server.h"

struct reader;

/* Fill in the reply and return true, if there is something to say or the time is up. */
typedef bool reader_answer(struct reader *r, bool timed_out, struct pack *out);

struct reader {
	TAILQ_ENTRY(reader) entry;
	struct call *call;
	struct queue *queue;
	reader_answer *answer;
	/* Of a feed's reader. */
	struct scope scope;
	struct strv warnings;
	int64_t after;

	void (*left)(struct queue *q, bool abandoned); /* optional */
	int64_t began_ms;
	struct timer timeout;
};

/* Takes over *wanted, whose fields up to `left` are set, and answers its call now or later. */
void reader_begin(const struct reader *wanted);
void readers_serve(void);
/* Fail those of one queue, or with NULL of all. */
void readers_fail(const struct queue *q, const struct error *err);
void readers_move(struct queue *from, struct queue *to);
