/* logging.h: decide when each terminal's store is copied to its log, and tell kaval what it must
 * keep until then (kaval/backlog.h). A terminal's logging is in one of these states:
 *
 *   working  Output is copied a second after it comes, or at once when kaval reports a backlog. The
 *            first copy after a rest is synced, so that a power cut leaves a sign that output had
 *            begun. The saving of a screen syncs the rest.
 *   failing  The last copy failed. For a minute it is tried again, and kaval keeps what it can.
 *            After that only new output brings another try.
 *   off      The user has turned saving off, and the log is removed.
 *
 * While the log is not working, kaval keeps the output that readers have yet to read instead. */
#pragma once
#include "padi/log/writer.h"
#include "padi/terminal/terminal.h"

/* Call it after each run of the sensors. */
void logging_note_output(struct terminal *t);
/* Handles kaval's `backlog` notification. */
void logging_note_backlog(value *notification);
/* Withdraw the warning of a failed copy, unless that terminal's log still fails. */
void logging_update_warning(void);

/* By the settings as they were last read. */
bool logging_is_on(void);
struct log_budget logging_budget(void);

/* Copy all that can be, and wait until it is on the disk. done never runs from inside this call. It
 * gets the log's ends, which are 0 if it has failed or is off. */
typedef void logging_flushed(void *context, const uint64_t ends[static LOG_STREAMS]);
void logging_flush(struct terminal *t, bool is_at_rest, logging_flushed *done, void *context);

/* A reader's place in a terminal's output. */
struct output_hold {
	TAILQ_ENTRY(output_hold) entry;
	char id[ID_SIZE];
	uint64_t offset; /* the reader moves it on */
};
void logging_add_hold(struct output_hold *hold);
void logging_remove_hold(struct output_hold *hold);
