/* checks.h: which of a pull request's checks count, and how each has ended.
 *
 * A "rollup" is the statusCheckRollup of `gh pr view --json`. It lists a check once for each time
 * that it ran. As in `gh pr checks`, only the last run counts, but a workflow's runs for different
 * events, such as push and pull_request, are different checks. The rollup leaves out the event. */
#pragma once
#include "padi/base/json.h"

/* In order of weight: the checks as a whole have the heaviest outcome of any. */
enum outcome { OUTCOME_NONE, OUTCOME_PASS, OUTCOME_PENDING, OUTCOME_FAIL };

enum outcome checks_outcome(const json_t *run);
const char *checks_name(const json_t *run);
/* Whether a later run is known to have replaced this one. */
bool checks_is_superseded(const json_t *rollup, const json_t *run);

/* Whether knowing the events could improve the outcome. */
bool checks_need_events(const json_t *rollup);
/* Each line is an event, a space and a run's detailsUrl. */
void checks_add_events(json_t *rollup, struct bytes lines);
