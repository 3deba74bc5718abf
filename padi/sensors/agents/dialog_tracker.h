/* dialog_tracker.h: give the dialog of a blocked agent an id that lasts as long as that dialog.
 *
 * The id is made from what a later padi can see too, so it outlasts a restart. A dialog ends when
 * the agent is no longer blocked, when it asks something else, or when there has been input and the
 * agent then signals anew: it may well ask the same thing twice. */
#pragma once
#include "padi/sensors/agents/dialog.h"
#include "proto/store/layout.h"

/* Zero-initialised has no dialog. */
struct dialog_tracker {
	struct dialog *dialog; /* NULL if there is none */
	uint64_t signal;
	uint64_t inputs;           /* the count of inputs when that signal was first seen */
	uint64_t inputs_at_resize; /* that count plus one, at this dialog's last resize; else 0 */
	int64_t resized_ms;
	int cols, rows;
	char last_id[DIALOG_ID_SIZE];
};

struct dialog_evidence {
	const struct definition *definition; /* set if view is */
	struct process process;
	uint64_t signal;             /* changes whenever the agent says anew that it is blocked */
	const char *question;        /* as its report or its files have it; may be empty */
	bool is_reported;            /* that question is from the report, so it is this dialog's */
	const struct viewport *view; /* NULL if its dialogs are not read */
};

/* Call it on each poll while the agent is blocked. */
void dialog_tracker_update(struct dialog_tracker *d, const struct dialog_evidence *e,
                           const struct store *store);
/* The agent is not blocked. */
void dialog_tracker_clear(struct dialog_tracker *d);
