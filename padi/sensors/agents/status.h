/* sensors/agents/status.h: what a program's OSC 7501 reports add up to. */
#pragma once
#include "padi/sensors/agents/state_report.h"

struct status {
	struct sign sign;
	char app[NAME_SIZE];
	char summary[LINE_SIZE];
	int percent; /* -1 if it gives none */
};

/* reports has a line for each id, oldest first, and the last is the present program's. leftovers
 * has the lines that earlier programs left. */
void status_read(struct bytes reports, struct bytes leftovers, struct status *out);
