/* osc7501.h: combine a program's OSC 7501 status reports into one state. A report is a line such as
 * "state=working:id=x:app=a". One with an id is about a subtask. */
#pragma once
#include "padi/sensors/agents/state_report.h"

struct osc7501_status {
	struct state_report report;
	char app[NAME_SIZE];
	char summary[LINE_SIZE];
	int percent; /* -1 if no progress is reported */
	/* Claude Code says `working` for as long as it has teammates, even between its turns. This
	 * is set if it has some, and no subagent. */
	bool has_only_teammates;
};

/* reports has the latest line for each id, oldest first; the last is the current program's. stale
 * has the lines that earlier programs left behind. */
void osc7501_parse(struct bytes reports, struct bytes stale, struct osc7501_status *out);
