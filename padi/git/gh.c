#include "padi/git/gh.h"

#include <errno.h>

#include "padi/git/view.h"

#define BASIC_FIELDS "number,title,url,state"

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
	size_t room[COUNT(OUTCOMES)] = { 0 }, left = RUNS_MAX;

	for (size_t i = 0; i < p->ok.run_count; i++) {
		checks = MAX(checks, p->ok.runs[i].outcome);
		room[p->ok.runs[i].outcome]++;
	}
	/* If there are too many to list, those that have passed are the first to be left out. */
	for (enum outcome each = OUTCOME_FAIL; each > OUTCOME_NONE; each--) {
		room[each] = MIN(room[each], left);
		left -= room[each];
	}
	pack_map(out, "value");
	pack_int(out, "number", p->ok.number);
	pack_str(out, "title", p->ok.title);
	pack_str(out, "url", p->ok.url);
	pack_str(out, "state", p->ok.state);
	pack_str(out, "checks", OUTCOMES[checks]);
	pack_list(out, "checkRuns");
	for (size_t i = 0; i < p->ok.run_count; i++) {
		if (!room[p->ok.runs[i].outcome])
			continue;
		room[p->ok.runs[i].outcome]--;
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

static char *copy_text(const char *text)
{
	return xstrndup(text, strnlen(text, TEXT_MAX));
}

/* The word as it stands in the list, or NULL. */
static const char *among(const char *word, const char *const *list)
{
	while (*list && strcasecmp(word, *list) != 0)
		list++;
	return *list;
}

static struct pull_request from_json(const json_t *root)
{
	const json_t *runs = json_object_get(root, "statusCheckRollup");
	struct pull_request p = { .kind = PULL_OK };

	p.ok.number = json_integer_value(json_object_get(root, "number"));
	p.ok.state = among(json_text(root, "state"), WORDS("open", "closed", "merged"));
	if (p.ok.number <= 0 || !p.ok.state)
		return unavailable("unknown");
	p.ok.title = copy_text(json_text(root, "title"));
	p.ok.url = copy_text(json_text(root, "url"));
	p.ok.runs = xcalloc(json_array_size(runs) + 1, sizeof *p.ok.runs);
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *run = json_array_get(runs, i);

		if (json_is_object(run) && !checks_is_superseded(runs, run))
			p.ok.runs[p.ok.run_count++] =
			        (struct check_run){ copy_text(checks_name(run)),
				                    checks_outcome(run) };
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

static json_t *parse(struct bytes out)
{
	return json_loadb((const char *)out.ptr, out.len, JSON_ALLOW_NUL, NULL);
}

struct pull_request gh_interpret(int status, struct bytes out, const char *err)
{
	AUTO(json_unref) json_t *root = parse(out);

	return status ? from_complaint(status, err) : from_json(root);
}

/* Not in the checkout, whose files may tell a version manager which gh to run. */
static int run_gh(const struct git_view *view, const char *const *argv, struct child_result *result)
{
	return child_run(&(struct child_request){ .argv = argv,
	                                          .env = &view->env,
	                                          .timeout_ms = GH_TIMEOUT_MS,
	                                          .output_max = GH_OUTPUT_MAX,
	                                          .ends_with_us = true },
	                 result);
}

/* `gh pr checks` has the events too, but only in recent versions. If this fails, each run counts,
 * so that no failure is hidden. */
static void add_events(const struct git_view *view, const char *url, json_t *rollup)
{
	static const char QUERY[] =
	        "query=query CheckEvents($url: URI!, $endCursor: String) { resource(url: $url) { "
	        "... on PullRequest { commits(last: 1) { nodes { commit { statusCheckRollup { "
	        "contexts(first: 100, after: $endCursor) { nodes { ... on CheckRun { detailsUrl "
	        "checkSuite { workflowRun { event } } } } pageInfo { hasNextPage endCursor } "
	        "} } } } } } } }";
	static const char LINES[] =
	        ".data.resource.commits.nodes[].commit.statusCheckRollup.contexts.nodes[] | "
	        "select(.checkSuite.workflowRun) | .checkSuite.workflowRun.event + \" \" + "
	        ".detailsUrl";
	AUTO(child_result_free) struct child_result result = { 0 };
	const char *start = strstr(url, "://");

	if (!start)
		return;
	AUTO(freep) char *host = xstrndup(start + 3, strcspn(start + 3, ":/"));
	AUTO(freep) char *variable = xasprintf("url=%s", url);
	if (run_gh(view,
	           WORDS("gh", "api", "graphql", "--hostname", host, "--paginate", "-f", QUERY,
	                 "-f", variable, "--jq", LINES),
	           &result) == 0)
		checks_add_events(rollup, buf_bytes(&result.out));
}

struct pull_request gh_ask(const char *directory)
{
	static const char ALL_FIELDS[] = BASIC_FIELDS ",statusCheckRollup";
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(git_view_free) struct git_view view = { .directory = directory };
	struct error err;

	if (git_view_open(&view, &err) < 0)
		return unavailable("unknown");
	int rc = run_gh(&view, WORDS("gh", "pr", "view", "--json", ALL_FIELDS), &result);
	/* A fine-grained token may read pull requests and not their checks. */
	if (rc == 0 && result.status &&
	    says(buf_str(&result.err), WORDS("statusCheckRollup", "not accessible by")))
		rc = run_gh(&view, WORDS("gh", "pr", "view", "--json", BASIC_FIELDS), &result);
	if (rc < 0)
		return unavailable(rc == -ENOENT      ? "not-installed"
		                   : rc == -ETIMEDOUT ? "timed-out"
		                                      : "unknown");
	if (result.status)
		return from_complaint(result.status, buf_str(&result.err));

	AUTO(json_unref) json_t *root = parse(buf_bytes(&result.out));
	json_t *rollup = json_object_get(root, "statusCheckRollup");
	if (checks_need_events(rollup))
		add_events(&view, json_text(root, "url"), rollup);
	return from_json(root);
}
