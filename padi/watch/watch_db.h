/* watch_db.h: watch.db, which holds the queues, their events and what was last reported of
 * each terminal, each as a MessagePack map. The file is made when there is first something to keep.
 * watch_db_load and watch_db_write block, and one thread at a time may call them. */
#pragma once
#include "padi/db/schema.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

extern const struct schema watch_db_schema;

/* Told of each row: the queues, then the events in order, then the terminals. */
struct watch_db_reader {
	void (*queue)(int64_t number, value *body);
	void (*event)(int64_t number, int64_t seq, int64_t snapshot, value *body);
	void (*terminal)(const char *id, value *body);
};

/* Returns a sequence number that no earlier one exceeds. It cannot fail: a damaged file is moved
 * aside, and one that cannot be read is left alone, after which nothing is kept. The user is told
 * of either. */
int64_t watch_db_load(const char *machine_folder, const struct watch_db_reader *reader);
void watch_db_close(void);
/* A stored number, made safe to add to another: 0 if it is absent or absurd. */
int64_t watch_db_int(value *body, const char *key);

/* Changes to be made all at once. Zero-initialised is empty. */
struct batch {
	struct buf steps;
	bool is_whole; /* it replaces all that was there */
	bool compacts; /* it is followed by schema_compact */
	int64_t last_seq;
};

void batch_free(struct batch *b);
/* Each copies its body. */
void batch_put_queue(struct batch *b, int64_t number, struct bytes body);
void batch_drop_queue(struct batch *b, int64_t number);
void batch_put_event(struct batch *b, int64_t number, int64_t seq, int64_t snapshot,
                     struct bytes body);
void batch_drop_events(struct batch *b, int64_t number, int64_t through_seq);
void batch_put_terminal(struct batch *b, const char *id, struct bytes body);
void batch_drop_terminal(struct batch *b, const char *id);

/* After a failure, only a whole batch succeeds. After the kinds database-damaged and
 * database-changed, one is likely to at once. */
int watch_db_write(const struct batch *b, struct error *err);
