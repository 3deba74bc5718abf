/* queue.h: the bounded queues of events, in memory and as they are stored. There are two kinds:
 *
 *   named   Lasts from watch_open to watch_close. Its events stay until they are acknowledged.
 *   feed    Shared by all readers with the same filter, each with its own cursor. It opens with its
 *           first reader, and expires 10 minutes after its last, so that a reader can resume.
 *
 * All queues number their events from one counter, `seq`. */
#pragma once
#include "padi/watch/filter.h"
#include "padi/watch/watch_db.h"
#include "proto/lib/id.h"
#include "proto/lib/list.h"

struct queued_event {
	TAILQ_ENTRY(queued_event) entry;
	int64_t seq;
	int64_t snapshot_seq; /* see struct snapshot; 0 for an ordinary event */
	char id[ID_SIZE];
	bool is_urgency;
	bool is_redacted; /* its terminal was removed, so the stored copy has no texts */
	size_t len;
	uint8_t body[]; /* the event, packed */
};

/* The events that give a new reader the present state. */
struct snapshot {
	/* If other readers must skip these events, the seq of the first one; otherwise 0. */
	int64_t seq;
	struct pack *reply; /* optional; the events are also added to its open list */
};

/* Which of a terminal's agent periods a FILTER_STATES queue has reported, and when it last did. */
struct last_report {
	TAILQ_ENTRY(last_report) entry;
	char id[ID_SIZE];
	int64_t period, at;
};

struct queue {
	TAILQ_ENTRY(queue) entry;
	int64_t number; /* its key in watch.db */
	char *name;     /* NULL for a feed */
	struct filter filter;
	TAILQ_HEAD(, last_report) last_reports;

	TAILQ_HEAD(queued_events, queued_event) events;
	size_t count, bytes;
	int64_t base_seq;      /* all its events after this seq are here, and no earlier ones */
	int64_t removed_count; /* the events that have been acknowledged or pushed out */

	/* For a named queue. */
	int64_t token; /* of the call that opened it, to recognise a retry */
	struct queue_position {
		int64_t seq, count; /* count is the number of the queue's events up to that seq */
	} acknowledged, delivered;

	/* For a feed. */
	bool is_abandoned; /* its last reader has disconnected */
	int64_t last_read_at;

	size_t readers;    /* the calls that wait on it now */
	int64_t saved_seq; /* the events up to here have gone into a batch */
	bool is_dirty;
};

extern TAILQ_HEAD(queue_list, queue) queues;

/* Both move *filter. At the limit of feeds, a new one replaces the feed that has been unread for
 * longest; if all are being read, the result is NULL. */
struct queue *queue_new(const char *name, struct filter *filter);
struct queue *queue_new_feed(struct filter *filter, struct error *err);
/* The queue must have no readers. */
void queue_drop(struct queue *q);
size_t queue_count(bool named);
struct queue *queue_find_named(const char *name);
struct queue *queue_find_feed(const struct filter *filter);
/* Call it after changing a stored field. */
void queue_mark_dirty(struct queue *q);
/* When a feed's last reader leaves, the feed's time to expiry starts. */
void queue_remove_reader(struct queue *q, bool has_disconnected);

int64_t queue_last_seq(void);
/* Start an event, with its kind and the next seq. Append it before starting another. */
struct pack queue_begin_event(const char *kind);
/* Moves *event. A full queue loses its oldest events. snapshot is NULL for an ordinary event. */
void queue_append(struct queue *q, struct pack *event, const struct snapshot *snapshot);
/* Remove the events up to and including seq. */
void queue_trim(struct queue *q, int64_t seq);
/* Store a removed terminal's events again, with only their ids, states and numbers. */
void queues_redact(const char *id);
/* The first event after seq, or NULL. */
const struct queued_event *queue_after(const struct queue *q, int64_t seq);
/* Add the event to the open list. */
void queued_event_pack(const struct queued_event *e, struct pack *out);

struct last_report *queue_find_report(const struct queue *q, const char *id);
struct last_report *queue_add_report(struct queue *q, const char *id, int64_t period, int64_t at);
void queue_drop_report(struct queue *q, struct last_report *last);

/* Add what has changed since the last call, or everything if the batch is_whole. */
void queues_save(struct watch_db_batch *b);
/* Callbacks for watch_db_load. Pass its result to queues_start. */
void queue_load(int64_t number, value *body);
void queue_load_event(int64_t number, int64_t seq, int64_t snapshot_seq, value *body);
void queues_start(int64_t seq);
