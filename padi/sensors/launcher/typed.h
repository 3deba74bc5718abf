/* sensors/launcher/typed.h: the command line that a shell's hook last reported (OSC 633).
 * Any output can forge such a report. So it is evidence against repeating a command, and text to
 * show to a person, but never something to run. */
#pragma once
#include "proto/lib/process.h"
#include "proto/lib/strv.h"
#include "proto/store/reader.h"

struct typed {
	uint64_t offset;   /* of the latest report */
	struct strv lines; /* all that were reported since the Enter before that; else the latest */
	int64_t entered_ms; /* when that Enter came, by the monotonic clock; 0 if that is unknown */
};

/* image and head are what store_read_said gave. */
void typed_follow(struct typed *t, const struct store *store, struct bytes image,
                  const struct screen_head *head);
/* The line, if it was the only report after an Enter that came before the process started, so that
 * the process cannot have put its own in place of the hook's. Else NULL. */
const char *typed_line_of(const struct typed *t, struct process process);
