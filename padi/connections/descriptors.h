/* descriptors.h: padi's copy of every terminal's descriptors. It reads and writes none of them: it
 * only passes them to a new keeper, so that the terminals outlive the death of the keeper and the
 * worker together. This is padi's end of the link of proto/keeper/packet.h. */
#pragma once
#include <stdbool.h>

struct descriptors_events {
	void (*changed)(void);     /* descriptors_are_pending has changed */
	void (*stop_wanted)(void); /* the keeper has seen a shutdown */
};

/* If a keeper runs, block for up to a second until it has sent its terminals. A client that gets an
 * answer from this padi may then rely on it to hold them. */
void descriptors_start(const struct descriptors_events *handlers);
/* Link to the running keeper, unless there is a link already. */
void descriptors_connect(void);

/* Whether there is a link on which the keeper has not sent every terminal yet. */
bool descriptors_are_pending(void);
/* Whether padi holds every terminal that the other two daemons hold. */
bool descriptors_are_complete(void);
