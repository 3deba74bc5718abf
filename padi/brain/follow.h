/* brain/follow.h: keeps a watched terminal's watcher looking, and the audit told of its input. */
#pragma once
#include "padi/brain/brain.h"

/* Take up the stored watches, unarmed. After the records have been loaded. */
void follow_start_stored(const char *machine_folder);

/* With b->standing.goal set. The present screen is read unless it is b->standing.hash. */
void follow_start(struct brain *b);
void follow_stop(struct brain *b);
/* Bring the audit and the arming up to date with the store's counts. */
void follow_inputs(struct brain *b);
