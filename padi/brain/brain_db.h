/* brain_db.h: brain.db, which has the watches, the tokens spent, and the audit, to which rows
 * are only added. It is made at the first write. All but brain_db_open is done on the disk's
 * thread.
 */
#pragma once
#include "padi/base/job.h"
#include "padi/db/schema.h"
#include "proto/verbs/server.h"

extern const struct schema brain_db_schema;

/* What outlasts padi of one terminal's brain. */
struct standing {
	char *goal; /* NULL while it is not watched */
	int64_t last_number, tokens;
	uint64_t hash, gist; /* of the last screen that was read */
	unsigned doubts;     /* over that screen */
};

struct entry {
	const char *id, *kind, *text;
	int64_t number;   /* of a reading, or 0 */
	const char *keys; /* the brain's own; may be NULL */
	const struct standing *standing;
	int64_t spent; /* tokens, to add to the day's */
};

/* found takes the goal. */
void brain_db_open(const char *machine_folder,
                   void (*found)(const char *id, struct standing standing));
/* After disk_stop. */
void brain_db_close(void);

/* Takes a copy. done, which may be NULL, runs once it is on the disk. Without done, a write that
 * fails is tried again. */
void brain_db_write(const struct entry *entry, job_done *done, void *context);
/* By the UTC day. */
int64_t brain_db_tokens_today(void);
/* Answer a brain_log, for the terminals whose ids start so. */
void brain_db_answer(struct call *call, const char *id_prefix);
