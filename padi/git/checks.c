#include "padi/git/checks.h"

#include "padi/base/text.h"

/* Each run is compared with each other. */
enum { COMPARED_MAX = 2000 };

/* A check run has a status and then a conclusion; an older commit status has only a state. */
enum outcome checks_outcome(const json_t *run)
{
	const char *status = json_text(run, "status");
	const char *verdict = json_text(run, *json_text(run, "state") ? "state" : "conclusion");

	if ((*status && !streq(status, "COMPLETED")) || !*verdict ||
	    word_in(verdict, "PENDING EXPECTED STALE"))
		return OUTCOME_PENDING;
	return word_in(verdict, "SUCCESS NEUTRAL SKIPPED") ? OUTCOME_PASS : OUTCOME_FAIL;
}

const char *checks_name(const json_t *run)
{
	return json_text(run, *json_text(run, "name") ? "name" : "context");
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
	return streq(json_text(a, key), json_text(b, key));
}

/* One that is queued has no time, or the year 1. */
static bool is_later_namesake(const json_t *other, const json_t *run)
{
	const char *started = json_text(run, "startedAt"), *others = json_text(other, "startedAt");

	return agree(other, run, "name") && agree(other, run, "context") &&
	       agree(other, run, "workflowName") && *started > '0' &&
	       (strcmp(others, started) > 0 ||
	        (*others <= '0' && checks_outcome(other) == OUTCOME_PENDING));
}

/* Only workflows have events. The jobs of one run of a workflow are at .../runs/ID/job/ID. */
static bool have_same_event(const json_t *a, const json_t *b)
{
	const char *url = json_text(a, "detailsUrl"), *runs = strstr(url, "/actions/runs/");
	const char *end = runs ? strchr(runs + strlen("/actions/runs/"), '/') : NULL;

	return !*json_text(a, "workflowName") || (*json_text(a, "event") && agree(a, b, "event")) ||
	       (end && !strncmp(url, json_text(b, "detailsUrl"), (size_t)(end + 1 - url)));
}

static size_t compared(const json_t *rollup)
{
	return MIN(json_array_size(rollup), COMPARED_MAX);
}

bool checks_is_superseded(const json_t *rollup, const json_t *run)
{
	for (size_t i = 0; i < compared(rollup); i++) {
		const json_t *other = json_array_get(rollup, i);

		if (is_later_namesake(other, run) && have_same_event(other, run))
			return true;
	}
	return false;
}

bool checks_need_events(const json_t *rollup)
{
	for (size_t i = 0; i < compared(rollup); i++) {
		const json_t *run = json_array_get(rollup, i);
		enum outcome outcome = checks_outcome(run);

		if (outcome == OUTCOME_PASS || checks_is_superseded(rollup, run))
			continue;
		for (size_t k = 0; k < compared(rollup); k++)
			if (is_later_namesake(json_array_get(rollup, k), run) &&
			    checks_outcome(json_array_get(rollup, k)) < outcome)
				return true;
	}
	return false;
}

void checks_add_events(json_t *rollup, struct bytes lines)
{
	while (lines.len) {
		struct bytes taken = bytes_take_line(&lines);
		AUTO(freep) char *event = xstrndup((const char *)taken.ptr, taken.len);
		char *url = strchr(event, ' ');

		if (!url)
			continue;
		*url++ = 0;
		url[strcspn(url, "\n")] = 0;
		for (size_t i = 0; *url && i < compared(rollup); i++)
			if (streq(json_text(json_array_get(rollup, i), "detailsUrl"), url))
				json_object_set_new(json_array_get(rollup, i), "event",
				                    json_string(event));
	}
}
