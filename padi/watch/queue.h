/* watch/queue.h: the bounded logs of events, in memory. A named queue is emptied by its reader's
 * acknowledgements. A feed has no name: it is shared by all who ask for its filter, each with a
 * cursor of their own. Sequence numbers come from one counter. */
#pragma once
#include "padi/watch/filter.h"
#include "padi/watch/watch_db.h"
#include "proto/lib/id.h"
#include "proto/lib/list.h"

enum { NAMED_EVENTS_MAX = 512, FEED_EVENTS_MAX = 4096, QUEUE_BYTES_MAX = 4 * MIB };

struct logged {
	TAILQ_ENTRY(logged) entry;
	int64_t seq;
	/* If it is in a snapshot that is for one reader only, the seq at which that starts. */
	int64_t snapshot;
	char id[ID_SIZE];
	bool is_urgency;
	bool is_redacted; /* on the disk, as its terminal was removed; here it is still whole */
	size_t len;
	uint8_t body[]; /* the event, packed */
};

/* That a queue of states has reported a terminal's present state, and when it last did. */
struct mark {
	TAILQ_ENTRY(mark) entry;
	char id[ID_SIZE];
	int64_t episode, at;
};

struct queue {
	TAILQ_ENTRY(queue) entry;
	int64_t number;
	char *name; /* NULL for a feed */
	struct filter filter;
	TAILQ_HEAD(marks, mark) marks;

	TAILQ_HEAD(log, logged) events;
	size_t count, bytes;
	int64_t floor;   /* it has every one of its events after this seq, and none before */
	int64_t removed; /* how many it has had and has no more */

	/* Of a named queue. */
	int64_t token; /* of the call that made it */
	struct place {
		int64_t seq, count; /* an event, and how many there had been with it */
	} acknowledged, delivered;

	/* Of a feed. */
	bool is_new;     /* it has had no snapshot yet */
	bool is_left;    /* its last reader has hung up */
	int64_t left_at; /* when it last had a reader */

	size_t readers; /* calls that wait on it now */

	int64_t saved_seq; /* the events up to here have gone into a batch */
	bool is_dirty;
};

extern TAILQ_HEAD(queue_list, queue) queues;

/* Moves *filter. name may be NULL. */
struct queue *queue_new(const char *name, struct filter *filter);
/* It must have no readers. */
void queue_drop(struct queue *q);
size_t queue_count(bool named);
struct queue *queue_find_named(const char *name);
struct queue *queue_find_feed(const struct filter *filter);
/* Call it after changing a stored field, or a mark. */
void queue_touch(struct queue *q);

int64_t queue_last_seq(void);
/* Start an event: its seq, which is the next, and its kind. queue_append must follow. */
struct pack queue_begin_event(const char *kind);
/* Moves *event. The oldest events make room for it. */
void queue_append(struct queue *q, struct pack *event, int64_t snapshot);
/* Forget the events up to seq. */
void queue_cut(struct queue *q, int64_t seq);
/* Have the events of a removed terminal saved again, as padi/watch/redact.h leaves them. */
void queues_redact(const char *id);
/* The first event after seq, or NULL. */
const struct logged *queue_after(const struct queue *q, int64_t seq);
/* Add it to the open list. */
void logged_pack(const struct logged *e, struct pack *out);

struct mark *queue_find_mark(const struct queue *q, const char *id);
struct mark *queue_add_mark(struct queue *q, const char *id);
void queue_drop_mark(struct queue *q, struct mark *mark);

/* Add what has changed since the last call; to a whole batch, everything. */
void queues_save(struct batch *b);
/* As in struct watch_db_reader, then with what watch_db_load returns. */
void queue_load(int64_t number, value *body);
void queue_load_event(int64_t number, int64_t seq, int64_t snapshot, value *body);
void queues_loaded(int64_t seq);
