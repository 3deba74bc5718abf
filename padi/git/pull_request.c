#include "padi/git/pull_request.h"

#include <errno.h>

#include "padi/git/safe_view.h"

#define BASIC_FIELDS "number,title,url,state"

enum { GH_TIMEOUT_MS = 20000, GH_OUTPUT_MAX = 4 * MIB, GH_EXIT_AUTH = 4 };
enum { RUNS_MAX = 200, TEXT_MAX = KIB };

void pull_request_free(struct pull_request *pr)
{
	if (pr->kind == PR_OK) {
		for (size_t i = 0; i < pr->ok.run_count; i++)
			free(pr->ok.runs[i].name);
		free(pr->ok.runs);
		free(pr->ok.title);
		free(pr->ok.url);
	}
	*pr = (struct pull_request){ 0 };
}

bool pull_request_has_pending_checks(const struct pull_request *pr)
{
	if (pr->kind != PR_OK || !streq(pr->ok.state, "open"))
		return false;
	for (size_t i = 0; i < pr->ok.run_count; i++)
		if (pr->ok.runs[i].outcome == OUTCOME_PENDING)
			return true;
	return false;
}

static void describe_value(const struct pull_request *pr, struct pack *out)
{
	static const char *const OUTCOMES[] = { NULL, "pass", "pending", "fail" };
	enum check_outcome checks = OUTCOME_NONE;
	size_t listed[COUNT(OUTCOMES)] = { 0 }, left = RUNS_MAX;

	for (size_t i = 0; i < pr->ok.run_count; i++) {
		checks = MAX(checks, pr->ok.runs[i].outcome);
		listed[pr->ok.runs[i].outcome]++;
	}
	/* If there are too many to list, those that have passed are the first to be left out. */
	for (enum check_outcome each = OUTCOME_FAIL; each > OUTCOME_NONE; each--) {
		listed[each] = MIN(listed[each], left);
		left -= listed[each];
	}
	pack_map(out, "value");
	pack_int(out, "number", pr->ok.number);
	pack_str(out, "title", pr->ok.title);
	pack_str(out, "url", pr->ok.url);
	pack_str(out, "state", pr->ok.state);
	pack_str(out, "checks", OUTCOMES[checks]);
	pack_list(out, "checkRuns");
	for (size_t i = 0; i < pr->ok.run_count; i++) {
		if (!listed[pr->ok.runs[i].outcome])
			continue;
		listed[pr->ok.runs[i].outcome]--;
		pack_map(out, NULL);
		pack_str(out, "name", pr->ok.runs[i].name);
		pack_str(out, "outcome", OUTCOMES[pr->ok.runs[i].outcome]);
		pack_end(out);
	}
	pack_end(out);
	pack_end(out);
}

void pull_request_describe(const struct pull_request *pr, struct pack *out)
{
	static const char *const KINDS[] = { "absent", "pending", "unsupported", "unavailable",
		                             "ok" };

	pack_map(out, "pr");
	pack_str(out, "kind", KINDS[pr->kind]);
	if (pr->kind == PR_OK)
		describe_value(pr, out);
	if (pr->kind == PR_UNAVAILABLE) {
		pack_map(out, "source");
		pack_str(out, "provider", "gh");
		pack_str(out, "code", pr->code);
		pack_end(out);
	}
	pack_end(out);
}

static struct pull_request unavailable(const char *code)
{
	return (struct pull_request){ .kind = PR_UNAVAILABLE, .code = code };
}

/* The entry of the list that equals word in any case, or NULL. */
static const char *find_word(const char *word, const char *const *list)
{
	while (*list && strcasecmp(word, *list) != 0)
		list++;
	return *list;
}

struct pull_request pull_request_from_json(const json_t *root)
{
	const json_t *runs = json_object_get(root, "statusCheckRollup");
	struct pull_request pr = { .kind = PR_OK };

	pr.ok.number = json_integer_value(json_object_get(root, "number"));
	pr.ok.state = find_word(json_get_text(root, "state"), WORDS("open", "closed", "merged"));
	if (pr.ok.number <= 0 || !pr.ok.state)
		return unavailable("unknown");
	pr.ok.title = xstrndup(json_get_text(root, "title"), TEXT_MAX);
	pr.ok.url = xstrndup(json_get_text(root, "url"), TEXT_MAX);
	pr.ok.runs = xcalloc(json_array_size(runs) + 1, sizeof *pr.ok.runs);
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *run = json_array_get(runs, i);

		if (json_is_object(run) && !pr_checks_is_superseded(runs, run))
			pr.ok.runs[pr.ok.run_count++] =
			        (struct check_run){ xstrndup(pr_checks_name(run), TEXT_MAX),
				                    pr_checks_outcome(run) };
	}
	return pr;
}

static bool contains_any(const char *err, const char *const *phrases)
{
	while (*phrases && !strcasestr(err, *phrases))
		phrases++;
	return *phrases;
}

/* The order matters: gh also suggests logging in for a remote that is not GitHub's. */
struct pull_request pull_request_from_failure(int status, const char *err)
{
	if (contains_any(err, WORDS("no pull requests found", "no open pull requests",
	                            "no git remotes", "not on any branch")))
		return (struct pull_request){ .kind = PR_ABSENT };
	if (contains_any(err, WORDS("none of the git remotes")))
		return (struct pull_request){ .kind = PR_UNSUPPORTED };
	if (status == GH_EXIT_AUTH || contains_any(err, WORDS("gh auth login", "HTTP 401")))
		return unavailable("not-authenticated");
	if (contains_any(err, WORDS("rate limit")))
		return unavailable("rate-limited");
	if (contains_any(err, WORDS("error connecting to", "dial tcp", "handshake timeout",
	                            "connection reset")))
		return unavailable("offline");
	return unavailable("unknown");
}

/* gh does not run in the checkout, whose files may tell a version manager which gh to run. */
static int run_gh(const struct safe_view *view, const char *const *argv,
                  struct child_result *result)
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
static void add_events(const struct safe_view *view, const char *url, json_t *rollup)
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
		pr_checks_add_events(rollup, buf_bytes(&result.out));
}

struct pull_request pull_request_query(const char *directory)
{
	static const char ALL_FIELDS[] = BASIC_FIELDS ",statusCheckRollup";
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(safe_view_free) struct safe_view view = { .directory = directory };

	if (safe_view_open(&view, NULL) < 0)
		return unavailable("unknown");
	int rc = run_gh(&view, WORDS("gh", "pr", "view", "--json", ALL_FIELDS), &result);
	/* A fine-grained token may read pull requests and not their checks. */
	if (rc == 0 && result.status &&
	    contains_any(buf_str(&result.err), WORDS("statusCheckRollup", "not accessible by")))
		rc = run_gh(&view, WORDS("gh", "pr", "view", "--json", BASIC_FIELDS), &result);
	if (rc < 0)
		return unavailable(rc == -ENOENT      ? "not-installed"
		                   : rc == -ETIMEDOUT ? "timed-out"
		                                      : "unknown");
	if (result.status)
		return pull_request_from_failure(result.status, buf_str(&result.err));

	AUTO(json_decrefp)
	json_t *root = json_loadb(buf_str(&result.out), result.out.len, JSON_ALLOW_NUL, NULL);
	json_t *rollup = json_object_get(root, "statusCheckRollup");
	if (pr_checks_need_events(rollup))
		add_events(&view, json_get_text(root, "url"), rollup);
	return pull_request_from_json(root);
}
