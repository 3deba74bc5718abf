/* alerts.h: notice each time that a terminal of the fleet comes to need a person.
 *
 * The need must last for a moment, so that a finish which a script collects stays quiet. What began
 * before the window first heard from its host is no news. */
#pragma once
#include "clients/cli/fleet/fleet.h"

/* Zero-initialised has seen nothing. */
struct alerts {
	struct alert {
		struct place place;
		int64_t since;  /* of the terminal's latest need */
		int64_t due_ms; /* 0 once that has been dealt with */
	} * items;
	size_t count;
	uint64_t revision;
	int64_t due_ms; /* the earliest of the items'; 0 for none */
};

void alerts_free(struct alerts *a);
/* Returns how many terminals have newly come to need a person, and the first of them. The one that
 * is on the screen, which may be NULL, does not count. */
size_t alerts_take(struct alerts *a, const struct fleet *f, const struct place *shown,
                   struct place *first);
