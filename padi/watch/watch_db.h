/* watch_db.h: watch.db, which holds the queues, their events and each terminal's last reported
 * state, each as a MessagePack map. The file is created at the first write. watch_db_load and
 * watch_db_write block, and one thread at a time may call them. */
#pragma once
#include "proto/lib/sql.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

extern const struct sql_schema watch_db_schema;

/* Callbacks for the stored rows: first the queues, then the events in order, then the terminals. */
struct watch_db_loader {
	void (*queue)(int64_t number, value *body);
	void (*event)(int64_t number, int64_t seq, int64_t snapshot, value *body);
	void (*terminal)(const char *id, value *body);
};

/* Returns a sequence number that is at least as high as any used before. It cannot fail. A damaged
 * file is moved aside, with a notice. An unreadable file is left alone, with a warning, and this
 * padi then stores nothing. */
int64_t watch_db_load(const struct watch_db_loader *loader);
void watch_db_close(void);
/* A number from a stored map, safe to add to another: 0 if it is missing or out of range. */
int64_t watch_db_int(value *body, const char *key);

/* Changes to be written in one transaction. Zero-initialised is empty. */
struct watch_db_batch {
	struct buf changes;
	bool is_whole; /* the batch replaces all stored rows */
	bool compacts; /* the write is followed by sql_compact */
	int64_t last_seq;
};

void watch_db_batch_free(struct watch_db_batch *b);
/* Each copies its body. */
void watch_db_put_queue(struct watch_db_batch *b, int64_t number, struct bytes body);
void watch_db_drop_queue(struct watch_db_batch *b, int64_t number);
void watch_db_put_event(struct watch_db_batch *b, int64_t number, int64_t seq, int64_t snapshot,
                        struct bytes body);
void watch_db_drop_events(struct watch_db_batch *b, int64_t number, int64_t through_seq);
void watch_db_put_terminal(struct watch_db_batch *b, const char *id, struct bytes body);
void watch_db_drop_terminal(struct watch_db_batch *b, const char *id);

/* After a failure, only a batch with is_whole can succeed. After ERR_DATABASE_DAMAGED or
 * ERR_DATABASE_CHANGED, such a batch is worth trying at once. */
int watch_db_write(const struct watch_db_batch *b, struct error *err);
