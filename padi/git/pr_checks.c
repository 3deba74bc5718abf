#include "padi/git/pr_checks.h"

#include "padi/base/text.h"

/* Each run is compared with every other, so the number has a limit. */
enum { COMPARED_MAX = 2000 };

/* A check run has a status and then a conclusion; an older commit status has only a state. */
enum check_outcome pr_checks_outcome(const json_t *run)
{
	const char *status = json_get_text(run, "status");
	const char *conclusion =
	        json_get_text(run, *json_get_text(run, "state") ? "state" : "conclusion");

	if ((*status && !streq(status, "COMPLETED")) || !*conclusion ||
	    word_in(conclusion, "PENDING EXPECTED STALE"))
		return OUTCOME_PENDING;
	return word_in(conclusion, "SUCCESS NEUTRAL SKIPPED") ? OUTCOME_PASS : OUTCOME_FAIL;
}

const char *pr_checks_name(const json_t *run)
{
	return json_get_text(run, *json_get_text(run, "name") ? "name" : "context");
}

static bool same_field(const json_t *a, const json_t *b, const char *key)
{
	return streq(json_get_text(a, key), json_get_text(b, key));
}

/* Whether other is a later run of a check with the same name. A queued run has no start time, or
 * one in the year 1. */
static bool is_later_run_of_check(const json_t *other, const json_t *run)
{
	const char *started = json_get_text(run, "startedAt"),
	           *other_started = json_get_text(other, "startedAt");

	return same_field(other, run, "name") && same_field(other, run, "context") &&
	       same_field(other, run, "workflowName") && *started > '0' &&
	       (strcmp(other_started, started) > 0 ||
	        (*other_started <= '0' && pr_checks_outcome(other) == OUTCOME_PENDING));
}

/* Only workflows have events. Two jobs of one workflow run have the same event, and their URLs
 * start with the same .../runs/ID/. */
static bool have_same_event(const json_t *a, const json_t *b)
{
	const char *url = json_get_text(a, "detailsUrl"), *runs = strstr(url, "/actions/runs/");
	const char *end = runs ? strchr(runs + strlen("/actions/runs/"), '/') : NULL;

	return !*json_get_text(a, "workflowName") ||
	       (*json_get_text(a, "event") && same_field(a, b, "event")) ||
	       (end && !strncmp(url, json_get_text(b, "detailsUrl"), (size_t)(end + 1 - url)));
}

static size_t compared_count(const json_t *rollup)
{
	return MIN(json_array_size(rollup), COMPARED_MAX);
}

bool pr_checks_is_superseded(const json_t *rollup, const json_t *run)
{
	for (size_t i = 0; i < compared_count(rollup); i++) {
		const json_t *other = json_array_get(rollup, i);

		if (is_later_run_of_check(other, run) && have_same_event(other, run))
			return true;
	}
	return false;
}

bool pr_checks_need_events(const json_t *rollup)
{
	for (size_t i = 0; i < compared_count(rollup); i++) {
		const json_t *run = json_array_get(rollup, i);
		enum check_outcome outcome = pr_checks_outcome(run);

		if (outcome == OUTCOME_PASS || pr_checks_is_superseded(rollup, run))
			continue;
		for (size_t k = 0; k < compared_count(rollup); k++)
			if (is_later_run_of_check(json_array_get(rollup, k), run) &&
			    pr_checks_outcome(json_array_get(rollup, k)) < outcome)
				return true;
	}
	return false;
}

void pr_checks_add_events(json_t *rollup, struct bytes lines)
{
	while (lines.len) {
		struct bytes taken = bytes_take_line(&lines);
		AUTO(freep) char *event = xstrndup((const char *)taken.ptr, taken.len);
		char *url = strchr(event, ' ');

		if (!url)
			continue;
		*url++ = 0;
		url[strcspn(url, "\n")] = 0;
		for (size_t i = 0; *url && i < compared_count(rollup); i++)
			if (streq(json_get_text(json_array_get(rollup, i), "detailsUrl"), url))
				json_object_set_new(json_array_get(rollup, i), "event",
				                    json_string(event));
	}
}
