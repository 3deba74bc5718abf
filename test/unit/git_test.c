/* Parsing the output of git and gh, checking names, redacting URLs, and running a child. */
#include "test/unit/unit.h"

#include <errno.h>
#include <signal.h>

#include "padi/git/config_allowlist.h"
#include "padi/git/porcelain.h"
#include "padi/git/pull_request.h"
#include "padi/git/remote_url.h"
#include "padi/git/tracked_folders.h"
#include "proto/verbs/worktree_name.h"

#define LITERAL(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

TEST(a_url_is_shown_without_its_secrets)
{
	static const char *const CASES[][2] = {
		{ "https://me:secret@host/r.git", "https://host/r.git" },
		{ "https://token@host/r", "https://host/r" },
		{ "https://me:se@cr@et@host:8443/r", "https://host:8443/r" },
		{ "https://me:se/cret@host/r", "https://host/r" },
		{ "https://host/r?access_token=secret", "https://host/r" },
		{ "https://host:8443/@scope/r", "https://host:8443/@scope/r" },
		{ "ssh://git:secret@host/r", "ssh://git@host/r" },
		{ "git@host:o/r.git", "git@host:o/r.git" },
		{ "at 'http://a:b@c/' and ftp://d:e@f\n", "at 'http://c/' and ftp://f\n" },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(freep) char *shown = remote_url_redact(CASES[i][0]);

		assert_string_equal(shown, CASES[i][1]);
	}
}

TEST(every_name_that_passes_is_a_branch_name_to_git)
{
	static const char *const PIECES[] = { "a", "é", ".",     "/",    "-",
		                              "@", "{", ".lock", "HEAD", "$" };
	uint64_t seed = 1;

	for (int passed = 0; passed < 100;) {
		AUTO(buf_free) struct buf name = { 0 };
		struct error err;

		for (uint32_t n = 1 + random_below(&seed, 4); n; n--)
			buf_puts(&name, PIECES[random_below(&seed, COUNT(PIECES))]);
		if (worktree_name_check(buf_str(&name), &err) < 0)
			continue;
		AUTO(buf_free) struct buf printed = { 0 };
		assert_int_equal(
		        git_run_output(&(struct child_request){ 0 },
		                       WORDS("check-ref-format", "--branch", buf_str(&name)),
		                       &printed, &err),
		        0);
		buf_byte(&name, '\n');
		assert_string_equal(buf_str(&printed), buf_str(&name));
		passed++;
	}
}

TEST(a_status_that_is_cut_short_is_an_error)
{
	struct bytes whole = LITERAL("R  new name\0old\0"), rest = whole;
	struct status_line line;

	assert_int_equal(porcelain_status(&rest, &line), 1);
	assert_string_equal(line.path, "new name");
	assert_string_equal(line.old_path, "old");
	assert_int_equal(porcelain_status(&rest, &line), 0);
	for (size_t len = 1; len < whole.len; len++)
		assert_int_equal(porcelain_status(&(struct bytes){ whole.ptr, len }, &line), -1);
}

TEST(a_status_path_ends_at_the_first_name_that_is_no_tracked_folder)
{
	static const char *const CASES[][2] = {
		{ "a/b/c", "a/b/c" }, { "a/b/new/x", "a/b/new" }, { "a-b/x/y", "a-b/x" },
		{ "ab/x", "ab" },     { "a/sub/x", "a/sub" },     { "a/b", "a/b" },
	};
	AUTO(tracked_folders_free) struct tracked_folders t = { 0 };

	tracked_folders_parse(LITERAL("H 100644 1 0\ta-b/x\0H 100644 2 0\ta/b/c\0"
	                              "H 100644 3 0\ta/c\0H 160000 4 0\ta/sub\0"),
	                      &t);
	assert_true(t.submodules.count == 1 && strv_has(&t.submodules, "a/sub"));
	assert_int_equal(t.folders.count, 3);
	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(freep) char *path = tracked_folders_status_path(&t, CASES[i][0]);

		assert_string_equal(path, CASES[i][1]);
	}
}

static struct pull_request with_checks(const char *checks)
{
	AUTO(freep)
	char *json =
	        xasprintf("{\"number\":1,\"state\":\"OPEN\",\"statusCheckRollup\":[%s]}", checks);
	AUTO(json_decrefp) json_t *root = json_loads(json, 0, NULL);

	return pull_request_from_json(root);
}

TEST(each_check_has_an_outcome)
{
	static const struct {
		const char *json;
		enum check_outcome outcome;
	} CASES[] = {
		{ "{\"status\":\"QUEUED\",\"conclusion\":\"\"}", OUTCOME_PENDING },
		{ "{\"status\":\"COMPLETED\",\"conclusion\":\"SKIPPED\"}", OUTCOME_PASS },
		{ "{\"status\":\"COMPLETED\",\"conclusion\":\"TIMED_OUT\"}", OUTCOME_FAIL },
		{ "{\"state\":\"EXPECTED\"}", OUTCOME_PENDING },
		{ "{\"state\":\"SUCCESS\"}", OUTCOME_PASS },
		/* One that was run again counts once. */
		{ "{\"name\":\"t\",\"startedAt\":\"2025-01-02\",\"conclusion\":\"SUCCESS\"},"
		  "{\"name\":\"t\",\"startedAt\":\"2025-01-01\",\"conclusion\":\"FAILURE\"}",
		  OUTCOME_PASS },
		{ "{\"name\":\"t\",\"startedAt\":\"2025-01-01\",\"conclusion\":\"FAILURE\"},"
		  "{\"name\":\"t\",\"startedAt\":\"0001-01-01\",\"status\":\"QUEUED\"}",
		  OUTCOME_PENDING },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(pull_request_free) struct pull_request p = with_checks(CASES[i].json);

		assert_int_equal(p.kind, PR_OK);
		assert_int_equal(p.ok.run_count, 1);
		assert_int_equal(p.ok.runs[0].outcome, CASES[i].outcome);
	}
}

static json_t *workflow_run(int id, const char *conclusion)
{
	AUTO(freep) char *url = xasprintf("https://host/o/r/actions/runs/%d/job/1", id);
	AUTO(freep) char *started = xasprintf("2025-01-0%d", id);

	return json_pack("{ssssssssss}", "name", "t", "workflowName", "CI", "detailsUrl", url,
	                 "startedAt", started, "conclusion", conclusion);
}

TEST(a_failed_run_counts_until_a_later_one_is_known_to_have_the_same_event)
{
	AUTO(json_decrefp)
	json_t *rollup = json_pack("[oo]", workflow_run(1, "FAILURE"), workflow_run(2, "SUCCESS"));
	const json_t *failed = json_array_get(rollup, 0);

	assert_true(pr_checks_need_events(rollup));
	assert_false(pr_checks_is_superseded(rollup, failed));
	pr_checks_add_events(rollup, bytes_of("pull_request https://host/o/r/actions/runs/1/job/1\n"
	                                      "push https://host/o/r/actions/runs/2/job/1\n"));
	assert_false(pr_checks_is_superseded(rollup, failed));
	pr_checks_add_events(rollup, bytes_of("push https://host/o/r/actions/runs/1/job/1"));
	assert_true(pr_checks_is_superseded(rollup, failed));
}

TEST(only_allowed_settings_are_copied_and_an_unknown_format_is_refused)
{
	AUTO(strv_free) struct strv dropped = { 0 };
	AUTO(buf_free) struct buf file = { 0 };
	struct error err;

	assert_int_equal(config_allowlist_apply(LITERAL("global\0core.eol\nlf\0"
	                                                "local\0core.nextyear\ncommand\0"
	                                                "worktree\0core.filemode\0"
	                                                "newscope\0filter.a.b.clean\ncommand\0"),
	                                        &file, &dropped, &err),
	                 0);
	assert_string_equal(buf_str(&file), "[core]\nfilemode\n");
	assert_true(dropped.count == 1 && strv_has(&dropped, "a.b"));
	assert_int_equal(config_allowlist_apply(LITERAL("local\0extensions.nextyear\ntrue\0"),
	                                        &file, &dropped, &err),
	                 -1);
}

static int shell(const char *script, int64_t timeout_ms, struct child_result *result)
{
	return child_run(&(struct child_request){ .argv = WORDS("sh", "-c", script),
	                                          .timeout_ms = timeout_ms,
	                                          .output_max = MIB },
	                 result);
}

TEST(a_child_is_bounded_in_time_and_in_output)
{
	AUTO(child_result_free) struct child_result r = { 0 };

	assert_int_equal(
	        shell("head -c 300000 /dev/zero; yes | head -c 99999 >&2; exit 3", 60000, &r), 0);
	assert_int_equal(r.status, 3);
	assert_int_equal(r.out.len, 300000);
	assert_in_range(r.err.len, 1, 8 * KIB);
	assert_int_equal(shell("yes", 60000, &r), -EFBIG);
	assert_int_equal(r.out.len, MIB);
	assert_int_equal(shell("trap '' TERM; sleep 600", 100, &r), -ETIMEDOUT);
	assert_int_equal(child_run(&(struct child_request){ .argv = WORDS("no-such-program") }, &r),
	                 -ENOENT);
	assert_int_equal(child_run(&(struct child_request){ .argv = WORDS("true"),
	                                                    .directory = "/dev/null" },
	                           &r),
	                 -ENOTDIR);
}

TEST(what_a_child_leaves_running_is_not_waited_for)
{
	AUTO(child_result_free) struct child_result r = { 0 };

	assert_int_equal(shell("sleep 600 & echo $!", 60000, &r), 0);
	pid_t left = (pid_t)strtol(buf_str(&r.out), NULL, 10);
	assert_true(left > 1);
	assert_int_equal(kill(left, SIGKILL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_url_is_shown_without_its_secrets),
		cmocka_unit_test(every_name_that_passes_is_a_branch_name_to_git),
		cmocka_unit_test(a_status_that_is_cut_short_is_an_error),
		cmocka_unit_test(a_status_path_ends_at_the_first_name_that_is_no_tracked_folder),
		cmocka_unit_test(each_check_has_an_outcome),
		cmocka_unit_test(
		        a_failed_run_counts_until_a_later_one_is_known_to_have_the_same_event),
		cmocka_unit_test(only_allowed_settings_are_copied_and_an_unknown_format_is_refused),
		cmocka_unit_test(a_child_is_bounded_in_time_and_in_output),
		cmocka_unit_test(what_a_child_leaves_running_is_not_waited_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
