/* brain/gate.h: the only way from a reading to a keystroke. */
#pragma once
#include "padi/brain/brain.h"
#include "proto/advice/never.h"

#define GATE_CREDENTIAL "this is a credential prompt, which the brain never answers"

/* To path_queue_run, the path of every request that reads the config file and the never-send list.
 */
#define GATE_SETUP_FILES "the brain's setup"

/* Bar the ruling if its screen or its keys call for that, and say whether they do. On any thread.
 */
bool gate_bars(struct never *never, const struct glance *g, struct ruling *v);

/* These two answer the call. */
void gate_accept(struct brain *b, struct call *call);
void gate_arm(struct brain *b, struct call *call);
/* It also voids an arming that is under way. */
void gate_disarm(struct brain *b, const char *why);
/* If it is armed, send the newest reading, if that may be. */
void gate_consider(struct brain *b);
