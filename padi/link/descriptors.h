/* link/descriptors.h: padi's copy of every terminal's descriptors. It reads and writes none of
 * them: it only passes them to a new keeper, so that the terminals outlive the death of the keeper
 * and the worker together. This is padi's end of the link of proto/keeper/packet.h. */
#pragma once
#include "proto/endpoint/root.h"

struct descriptors_events {
	void (*changed)(void);     /* descriptors_are_pending may have */
	void (*stop_wanted)(void); /* the keeper has seen a shutdown */
};

/* If a keeper runs, wait a moment for its terminals: whoever sees this padi answer may count on it.
 */
void descriptors_start(struct root *state_root, const struct descriptors_events *handlers);
/* Link to the keeper that runs now, unless that is done. */
void descriptors_connect(void);

/* Whether we are linked, and have not been told of every terminal yet. */
bool descriptors_are_pending(void);
/* Whether we hold all that the other two do. */
bool descriptors_are_complete(void);
