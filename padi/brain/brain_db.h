/* brain_db.h: brain.db, which holds each terminal's watch, the tokens spent per day, and the
 * append-only audit. The file is created at the first write. brain_db_open and brain_db_close
 * block; the other calls hand their I/O to the disk thread. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/sql.h"
#include "proto/verbs/server.h"

extern const struct sql_schema brain_db_schema;

/* The part of a terminal's brain that is stored. */
struct stored_brain {
	char *goal; /* NULL while the terminal is not watched */
	int64_t last_number, tokens;
	uint64_t hash, text_hash; /* of the last screen that was read */
	unsigned sticky;          /* enum sticky_finding, for that screen */
};

/* A row of the audit, and the state that is stored with it. */
struct audit_entry {
	const char *id, *kind, *text;
	int64_t number;   /* of a reading, or 0 */
	const char *keys; /* a reading's keys; may be NULL */
	const struct stored_brain *stored;
	int64_t tokens; /* tokens to add to the day's total */
};

/* Call found for each stored terminal. It takes ownership of the goal. */
void brain_db_open(void (*found)(const char *id, struct stored_brain stored));
/* Call this after disk_stop. It tries the failed writes once more. */
void brain_db_close(void);

/* Copies entry. done, which may be NULL, gets the outcome. A failed write is retried only if there
 * is no done. */
void brain_db_write(const struct audit_entry *entry, job_done *done, void *context);
/* The day is in UTC. */
int64_t brain_db_tokens_today(void);
/* Answer a brain_log call, with the audit of the terminals whose ids have this prefix. */
void brain_db_answer(struct call *call, const char *id_prefix);
