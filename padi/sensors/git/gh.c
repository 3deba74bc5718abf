#include "padi/sensors/git/gh.h"

#include <errno.h>

#include "padi/base/json.h"
#include "padi/sensors/git/view.h"

enum {
	GH_TIMEOUT_MS = 20000,
	GH_OUTPUT_MAX = 4 * MIB,
	GH_EXIT_AUTH = 4,
	RUNS_MAX = 200,
	TEXT_MAX = KIB
};

void pull_request_free(struct pull_request *p)
{
	if (p->kind == PULL_OK) {
		for (size_t i = 0; i < p->ok.run_count; i++)
			free(p->ok.runs[i].name);
		free(p->ok.runs);
		free(p->ok.title);
		free(p->ok.url);
	}
	*p = (struct pull_request){ 0 };
}

bool pull_request_is_unfinished(const struct pull_request *p)
{
	if (p->kind != PULL_OK || !streq(p->ok.state, "open"))
		return false;
	for (size_t i = 0; i < p->ok.run_count; i++)
		if (p->ok.runs[i].outcome == OUTCOME_PENDING)
			return true;
	return false;
}

static void describe_value(const struct pull_request *p, struct pack *out)
{
	static const char *const OUTCOMES[] = { NULL, "pass", "pending", "fail" };
	enum outcome checks = OUTCOME_NONE;

	for (size_t i = 0; i < p->ok.run_count; i++)
		checks = MAX(checks, p->ok.runs[i].outcome);
	pack_map(out, "value");
	pack_int(out, "number", p->ok.number);
	pack_str(out, "title", p->ok.title);
	pack_str(out, "url", p->ok.url);
	pack_str(out, "state", p->ok.state);
	pack_str(out, "checks", OUTCOMES[checks]);
	pack_list(out, "checkRuns");
	for (size_t i = 0; i < MIN(p->ok.run_count, RUNS_MAX); i++) {
		pack_map(out, NULL);
		pack_str(out, "name", p->ok.runs[i].name);
		pack_str(out, "outcome", OUTCOMES[p->ok.runs[i].outcome]);
		pack_end(out);
	}
	pack_end(out);
	pack_end(out);
}

void pull_request_describe(const struct pull_request *p, struct pack *out)
{
	static const char *const KINDS[] = { "absent", "pending", "unsupported", "unavailable",
		                             "ok" };

	pack_map(out, "pr");
	pack_str(out, "kind", KINDS[p->kind]);
	if (p->kind == PULL_OK)
		describe_value(p, out);
	if (p->kind == PULL_UNAVAILABLE) {
		pack_map(out, "source");
		pack_str(out, "provider", "gh");
		pack_str(out, "code", p->code);
		pack_end(out);
	}
	pack_end(out);
}

static struct pull_request unavailable(const char *code)
{
	return (struct pull_request){ .kind = PULL_UNAVAILABLE, .code = code };
}

static char *copy_at(const json_t *object, const char *key)
{
	return xstrndup(json_text(object, key), strnlen(json_text(object, key), TEXT_MAX));
}

/* The word as it stands in the list, or NULL. */
static const char *among(const char *word, const char *const *list)
{
	while (*list && strcasecmp(word, *list) != 0)
		list++;
	return *list;
}

/* A check run has a status and then a conclusion; an older commit status has only a state. */
static enum outcome outcome_of(const json_t *run)
{
	const char *status = json_text(run, "status");
	const char *verdict = json_text(run, *json_text(run, "state") ? "state" : "conclusion");

	if ((*status && !streq(status, "COMPLETED")) ||
	    among(verdict, WORDS("", "PENDING", "EXPECTED", "STALE")))
		return OUTCOME_PENDING;
	return among(verdict, WORDS("SUCCESS", "NEUTRAL", "SKIPPED")) ? OUTCOME_PASS : OUTCOME_FAIL;
}

static const char *name_key(const json_t *run)
{
	return *json_text(run, "name") ? "name" : "context";
}

/* A check that was run again is listed again. One that is queued has no time, or the year 1. */
static bool is_superseded(const json_t *runs, const json_t *run)
{
	const char *started = json_text(run, "startedAt");

	for (size_t i = 0; *started > '0' && i < MIN(json_array_size(runs), 10 * RUNS_MAX); i++) {
		const json_t *other = json_array_get(runs, i);
		const char *others = json_text(other, "startedAt");

		if (streq(json_text(other, name_key(other)), json_text(run, name_key(run))) &&
		    streq(json_text(other, "workflowName"), json_text(run, "workflowName")) &&
		    (strcmp(others, started) > 0 ||
		     (*others <= '0' && outcome_of(other) == OUTCOME_PENDING)))
			return true;
	}
	return false;
}

static struct pull_request from_json(const json_t *root)
{
	const json_t *runs = json_object_get(root, "statusCheckRollup");
	struct pull_request p = { .kind = PULL_OK };

	p.ok.number = json_integer_value(json_object_get(root, "number"));
	p.ok.state = among(json_text(root, "state"), WORDS("open", "closed", "merged"));
	if (p.ok.number <= 0 || !p.ok.state)
		return unavailable("unknown");
	p.ok.title = copy_at(root, "title");
	p.ok.url = copy_at(root, "url");
	p.ok.runs = xcalloc(json_array_size(runs) + 1, sizeof *p.ok.runs);
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *run = json_array_get(runs, i);

		if (json_is_object(run) && !is_superseded(runs, run))
			p.ok.runs[p.ok.run_count++] =
			        (struct check_run){ copy_at(run, name_key(run)), outcome_of(run) };
	}
	return p;
}

static bool says(const char *err, const char *const *phrases)
{
	while (*phrases && !strcasestr(err, *phrases))
		phrases++;
	return *phrases;
}

/* The order matters: gh also suggests logging in for a remote that is not GitHub's. */
static struct pull_request from_complaint(int status, const char *err)
{
	if (says(err, WORDS("no pull requests found", "no open pull requests", "no git remotes",
	                    "not on any branch")))
		return (struct pull_request){ .kind = PULL_ABSENT };
	if (says(err, WORDS("none of the git remotes")))
		return (struct pull_request){ .kind = PULL_UNSUPPORTED };
	if (status == GH_EXIT_AUTH || says(err, WORDS("gh auth login", "HTTP 401")))
		return unavailable("not-authenticated");
	if (says(err, WORDS("rate limit")))
		return unavailable("rate-limited");
	if (says(err,
	         WORDS("error connecting to", "dial tcp", "handshake timeout", "connection reset")))
		return unavailable("offline");
	return unavailable("unknown");
}

struct pull_request gh_interpret(int status, struct bytes out, const char *err)
{
	if (status)
		return from_complaint(status, err);
	AUTO(json_unref)
	json_t *root = json_loadb((const char *)out.ptr, out.len, JSON_ALLOW_NUL, NULL);
	return from_json(root);
}

struct pull_request gh_ask(const char *directory)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(git_view_free) struct git_view view = { .directory = directory };
	struct error err;

	if (git_view_open(&view, &err) < 0)
		return unavailable("unknown");
	/* Not in the checkout, whose files may tell a version manager which gh to run. */
	struct child_request request = {
		.argv = WORDS("gh", "pr", "view", "--json", GH_FIELDS),
		.env = &view.env,
		.timeout_ms = GH_TIMEOUT_MS,
		.output_max = GH_OUTPUT_MAX,
		.ends_with_us = true,
	};
	int rc = child_run(&request, &result);
	if (rc < 0)
		return unavailable(rc == -ENOENT      ? "not-installed"
		                   : rc == -ETIMEDOUT ? "timed-out"
		                                      : "unknown");
	return gh_interpret(result.status, buf_bytes(&result.out), buf_str(&result.err));
}
