/* hangup_intent.h: a kill, a sleep or a parking that has begun and is not yet in the database.
 * The next padi finishes any that it finds.
 *
 * An intent is an empty file whose name says all, pending/1.ID.ACTION.PID.TICKS.BOOT, so it needs
 * no free block. If even that cannot be made, it goes beside the sockets, which are on another file
 * system as a rule. Every call but intent_init blocks, and failures are negative errnos. */
#pragma once
#include "proto/lib/id.h"
#include "proto/lib/process.h"

/* Why kolu is ending a terminal's processes, if it is. */
enum hangup { HANGUP_NONE, HANGUP_KILL, HANGUP_SLEEP, HANGUP_PARK };

struct intent {
	char id[ID_SIZE];
	enum hangup action;
	struct process root; /* of the session to end; pid 0 if there is none */
	char boot_id[ID_SIZE];
};

struct intents {
	struct intent *items;
	size_t count;
};
void intents_free(struct intents *list);

/* socket_folder may be NULL. */
void intent_init(const char *machine_folder, const char *socket_folder);
int intent_write(const struct intent *intent);
/* Make those that were written outlast a power cut, as far as can be. */
void intent_sync(void);
/* Remove all of a terminal's. */
int intent_remove(const char *id);
/* Append all that can be read, also if it fails. A terminal may have several. */
int intent_list(struct intents *out);
