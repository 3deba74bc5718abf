/* hangup_intent.h: a write-ahead record of a kill, sleep or park that has begun but is not yet in
 * the database. The next padi finishes any that it finds.
 *
 * An intent is an empty file named pending/1.ID.ACTION.PID.TICKS.BOOT, so it needs no free disk
 * block. If even that file cannot be created, it goes in the sockets' folder, which is usually on
 * another file system. Calls block, except hangup_intent_init. Failures are negative errnos. */
#pragma once
#include "proto/lib/id.h"
#include "proto/lib/process.h"

/* Why kolu is ending a terminal's processes, if it is. */
enum hangup { HANGUP_NONE, HANGUP_KILL, HANGUP_SLEEP, HANGUP_PARK };

struct hangup_intent {
	char id[ID_SIZE];
	enum hangup action;
	struct process root; /* of the session to end; pid 0 if there is none */
	char boot_id[ID_SIZE];
};

struct hangup_intents {
	struct hangup_intent *items;
	size_t count;
};
void hangup_intents_free(struct hangup_intents *list);

void hangup_intent_init(void);
int hangup_intent_write(const struct hangup_intent *intent);
/* Flush the written intents to the disk. A failure is ignored. */
void hangup_intent_sync(void);
/* Remove all of a terminal's intents. */
int hangup_intent_remove(const char *id);
/* Append every intent that can be read, even on failure. A terminal may have several. */
int hangup_intent_list(struct hangup_intents *out);
