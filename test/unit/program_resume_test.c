/* OSC 7577: which reports are read, and which commands are run unasked. */
#include <errno.h>
#include <sha2.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/sensors/agents/osc7577.h"
#include "padi/sensors/resume/resume_rule.h"
#include "proto/lib/buf.h"
#include "test/unit/unit.h"

static const char TOKEN[] = "0123456789abcdefghijkl";

static int parse_signed(const char *body, const char *token, struct resume_report *out)
{
	AUTO(freep) char *message = xasprintf("%s:%s", body, token);
	char mac[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)message, strlen(message), mac);
	AUTO(freep) char *text = xasprintf("%s:mac=%s", body, mac);

	return osc7577_parse(bytes_of(text), TOKEN, out);
}

TEST(a_report_gives_its_words_with_or_without_padding)
{
	AUTO(resume_report_free) struct resume_report report = { 0 };

	assert_int_equal(
	        parse_signed("pid=7:time=9:later=x:need=cwd,argv:argv=YQ==,,YSBi,w6k:cwd=L3g",
	                     TOKEN, &report),
	        0);
	AUTO(freep) char *line = cmdline_quote(&report.argv);

	assert_string_equal(line, "a '' 'a b' 'é'");
	assert_string_equal(report.directory, "/x");
	assert_true(report.pid == 7 && report.time == 9);
}

TEST(a_faulty_report_is_refused_whole)
{
	static const char *const MALFORMED[] = {
		"pid=7:time=9",
		"time=9:argv=YQ",
		"pid=0:time=9:argv=YQ",
		"pid=-7:time=9:argv=YQ",
		"pid=4294967303:time=9:argv=YQ",
		"pid=7:time=99999999999999999999:argv=YQ",
		"pid=7:pid=8:time=9:argv=YQ",
		"pid=7:time=9:argv=YQ:clear=1",
		"pid=7:time=9:clear=0",
		"pid=7:time=9::argv=YQ",
		"pid=7:time=9:argv=",
		"pid=7:time=9:argv=Y",
		"pid=7:time=9:argv=YQ=",
		"pid=7:time=9:argv=YQ==YQ",
		"pid=7:time=9:argv=Y-Q_",
		"pid=7:time=9:argv=YQ,Cg",     /* a newline */
		"pid=7:time=9:argv=YQ,AA",     /* a NUL */
		"pid=7:time=9:argv=YQ,wps",    /* U+009B */
		"pid=7:time=9:argv=YQ,/w",     /* not UTF-8 */
		"pid=7:time=9:argv=Li9h",      /* ./a */
		"pid=7:time=9:argv=LWE",       /* -a */
		"pid=7:time=9:argv=YQ:cwd=YQ", /* relative */
	};
	struct resume_report report = { 0 };

	for (size_t i = 0; i < COUNT(MALFORMED); i++)
		if (parse_signed(MALFORMED[i], TOKEN, &report) != -EBADMSG)
			fail_msg("%s", MALFORMED[i]);
	assert_int_equal(parse_signed("pid=7:time=9:need=env:argv=YQ", TOKEN, &report), -ENOTSUP);
	assert_int_equal(parse_signed("pid=7:time=9:argv=YQ", "another", &report), -EACCES);
	assert_int_equal(osc7577_parse(bytes_of("pid=7:time=9:argv=YQ"), TOKEN, &report), -EACCES);
	assert_int_equal(report.pid, 0);
}

static struct strv split(const char *line)
{
	struct strv words = { 0 };

	for (char *word; (word = cmdline_take_word(&line));)
		strv_take(&words, word);
	return words;
}

TEST(a_report_chooses_only_the_session)
{
	/* What the user ran, what is reported, and what runs: NULL if that is only offered. */
	static const char *const CASES[][3] = {
		{ "notes", "notes", "notes" },
		{ "notes", "notes --resume a-1", "notes --resume a-1" },
		{ "notes", "notes resume 7", "notes resume 7" },
		{ "notes -q", "notes --session=7 -q", "notes --session=7 -q" },
		{ "notes -q", "notes -q --continue", "notes -q --continue" },
		{ "notes --continue -q", "notes --session 7 -q", "notes --session 7 -q" },
		{ "notes resume 7 -q", "notes resume 8 -q", "notes resume 8 -q" },
		{ "/bin/cat", "cat --resume 7", "/bin/cat --resume 7" },
		{ "cat", "/bin/cat", "cat" },
		{ "nice -n 3 cat -v", "cat --resume 7 -v", "nice -n 3 cat --resume 7 -v" },
		{ "python3 a.py", "python3 a.py --resume 7", "python3 a.py --resume 7" },
		{ "python3 -m a", "python3 -m a --resume 7", "python3 -m a --resume 7" },
		{ "notes", "other", NULL },
		{ "cat", "/nonexistent/cat", NULL },
		{ "notes", "sh -c notes", NULL },
		{ "notes", "notes --yolo", NULL },
		{ "notes", "notes -r 7", NULL },
		{ "notes", "notes --resume --yolo", NULL },
		{ "notes", "notes --resume=--yolo", NULL },
		{ "notes", "notes --session ../a", NULL },
		{ "notes", "notes --resume 7 --session 8", NULL },
		{ "notes", "notes a.txt", NULL },
		{ "notes --safe", "notes --resume 7", NULL },
		{ "notes --safe", "notes --resume --safe", NULL },
		{ "notes --deny a", "notes --deny --resume 7 a", NULL },
		{ "notes --allow a --deny b", "notes --allow b --deny a", NULL },
		{ "python3 a.py", "python3 b.py", NULL },
		{ "python3 a.py", "python3 -c a.py", NULL },
		{ "python3 a.py", "python3 -i a.py", NULL },
		{ "python3", "python3 resume 7", NULL },
		{ "node -r a --b c", "node -r a resume 7 --b c", NULL },
		{ "sh -c notes", "sh -c notes", NULL },
		{ "sh -c notes", "notes", NULL },
		{ "make notes", "make notes", NULL },
		{ "npm run notes", "notes", NULL },
		{ "nice cat", "nice --session 7 cat", NULL },
		{ "jail --session a cat", "jail --session b cat", NULL },
		{ "jail --session a cat", "jail cat", NULL },
		{ "jail --no-net cat", "jail cat", NULL },
	};

	for (size_t i = 0; i < COUNT(CASES); i++) {
		AUTO(strv_free) struct strv given = split(CASES[i][0]), asked = split(CASES[i][1]);
		struct program_start start = { .words = given,
			                       .directory = "/",
			                       .path = "/usr/bin:/bin" };
		struct resume_verdict verdict = resume_rule_judge(&start, &asked, NULL);
		AUTO(freep) char *command = verdict.command, *refusal = verdict.refusal;

		if (!streq_ptr(refusal ? NULL : command, CASES[i][2]))
			fail_msg("%s, %s: %s", CASES[i][0], CASES[i][1],
			         refusal ? refusal : command);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_report_gives_its_words_with_or_without_padding),
		cmocka_unit_test(a_faulty_report_is_refused_whole),
		cmocka_unit_test(a_report_chooses_only_the_session),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
