/* pr_checks.h: which of a pull request's checks count, and how each has ended.
 *
 * A "rollup" is the statusCheckRollup of `gh pr view --json`. It lists a check once for each time
 * that it ran. As in `gh pr checks`, only the last run counts, but a workflow's runs for different
 * events, such as push and pull_request, are different checks. The rollup leaves out the event. */
#pragma once
#include "padi/base/json_get.h"

/* From best to worst. The checks as a whole have the worst outcome of any. */
enum check_outcome { OUTCOME_NONE, OUTCOME_PASS, OUTCOME_PENDING, OUTCOME_FAIL };

enum check_outcome pr_checks_outcome(const json_t *run);
const char *pr_checks_name(const json_t *run);
/* Whether a later run is known to have replaced this one. */
bool pr_checks_is_superseded(const json_t *rollup, const json_t *run);

/* Whether knowing the events could improve the outcome. */
bool pr_checks_need_events(const json_t *rollup);
/* Give the runs their events. Each of lines is an event, a space and a run's detailsUrl. */
void pr_checks_add_events(json_t *rollup, struct bytes lines);
