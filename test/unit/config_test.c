/* The config file, as people type it. */
#include "proto/config/config.h"
#include "proto/lib/buf.h"
#include "test/unit/unit.h"

/* The values, then a line for each problem. */
static void assert_reads(struct bytes text, const char *expected)
{
	AUTO(config_free) struct config c = { 0 };
	AUTO(buf_free) struct buf got = { 0 };

	config_parse("f", text, &c);
	const struct strv *agents = &c.values[CONFIG_SHELL_AGENTS].words;
	buf_puts(&got, c.values[CONFIG_HISTORY_SAVE].on ? "yes" : "no");
	for (size_t i = 0; i < agents->count; i++)
		buf_printf(&got, " %s", agents->items[i]);
	for (size_t i = 0; i < c.problems.count; i++)
		buf_printf(&got, "\n%s", c.problems.items[i]);
	assert_string_equal(buf_str(&got), expected);
}

#define DEFAULTS "yes"

TEST(an_empty_file_gives_the_defaults)
{
	assert_reads(bytes_of(""), DEFAULTS);
	assert_reads(bytes_of("# nothing\n\n; at all\n[history]\n"), DEFAULTS);
}

TEST(every_spelling_reads_as_the_clean_one)
{
	static const char *const spellings[] = {
		"[history]\nsave = no\n[shell]\nagents = amp Aider\n",
		"\ufeff[history]\r\nsave = no\r\n[shell]\r\nagents = amp Aider",
		"[history]\rsave=no\r[shell]\ragents=amp,Aider\r",
		"[HISTORY]\nSave = FALSE\n[Shell]\nAGENTS: amp, Aider,\n",
		"  [ history ]  \n\tsave\t=\toff  \n  [shell]\n    agents = amp Aider\n",
		"[history] # why\nsave = 0 ; private\n[shell];x\nagents = amp Aider # codex\n",
		"[\u00a0history]\nsave\u00a0=\u00a0“no”\u00a0\n[shell]\nagents = amp\u00a0Aider\n",
		"[history]\nsave = \"no\" # it's\u00a0off\n[shell]\nagents = 'amp Aider';x\n",
		"[history]\nsave = “no”\n\fshell.agents = ‘amp Aider’\n",
		"history.save = no\nshell.agents = \"amp\" \"Aider\"\n",
	};

	for (size_t i = 0; i < COUNT(spellings); i++)
		assert_reads(bytes_of(spellings[i]), "no amp Aider");
}

TEST(a_line_of_any_length_is_one_line)
{
	AUTO(buf_free) struct buf text = { 0 }, expected = { 0 };

	buf_printf(&text, "# %0900d = x\n[shell]\n%900sagents =", 0, "");
	buf_puts(&expected, "yes");
	for (int i = 0; i < 500; i++) {
		buf_printf(&text, " agent-%d", i);
		buf_printf(&expected, " agent-%d", i);
	}
	buf_puts(&text, "\nwhat\n");
	buf_puts(&expected, "\nf:4: \"what\" is neither a [section] nor a key = value");
	assert_reads(buf_bytes(&text), buf_str(&expected));
}

TEST(each_mistake_is_named_with_its_line_and_the_rest_is_read)
{
	assert_reads(
	        bytes_of("save = no\n"
	                 "[history\n"
	                 "[history]\n"
	                 "safe = no\n"
	                 "save = \033[2Jmaybe\n"
	                 "save = yes\n"
	                 "save = no\n"
	                 "[shel]\n"
	                 "agent = amp\n"
	                 "[shell]\n"
	                 "agents = amp $(reboot)\n"),
	        "no\n"
	        "f:1: save belongs under a line that says [history]\n"
	        "f:2: \"[history\" is neither a [section] nor a key = value\n"
	        "f:4: [history] has no key \"safe\"; it has: save, max_per_terminal, max_total\n"
	        "f:5: [history] save cannot be \" [2Jmaybe\"; it takes yes or no\n"
	        "f:7: [history] save overrides line 6; remove one of them\n"
	        "f:9: there is no key \"agent\" under [shel]; the sections are: "
	        "[history], [turns], [shell], [attach], [run], [notify], [web], [committee], "
	        "[brain]\n"
	        "f:11: [shell] agents cannot be \"amp $(reboot)\"; it takes program names "
	        "without a folder, such as: claude codex");
}

TEST(a_line_that_could_be_misread_is_refused_with_its_cause)
{
#define INVISIBLE "\" has a zero-width space; retype it"
	assert_reads(bytes_of("history.save\u200b= no\n"
	                      "committee.lens_model = big\u200b\n"
	                      "[\u200bweb]\n"
	                      "[history] save = no\n"
	                      "save = \"no\n"
	                      "web.origins = [\"https://a\"]\n"),
	             DEFAULTS
	             "\nf:1: \"history.save\u200b= no" INVISIBLE
	             "\nf:2: \"committee.lens_model = big\u200b" INVISIBLE
	             "\nf:3: \"[\u200bweb]" INVISIBLE
	             "\nf:4: \"[history] save = no\" is neither a [section] nor a key = value"
	             "\nf:5: \"save = \"no\" has no closing quote"
	             "\nf:6: [web] origins cannot be \"[\"https://a\"]\"; it takes a list without "
	             "brackets, separated by spaces or commas");
}

TEST(quotes_keep_what_would_start_a_comment)
{
	AUTO(config_free) struct config c = { 0 };

	config_parse("f", bytes_of("[Brain]\npage-command = \"a ; b #c\" ; d\n"), &c);
	assert_string_equal(c.values[CONFIG_BRAIN_PAGE_COMMAND].text, "a ; b #c");
}

TEST(an_empty_list_means_none)
{
	assert_reads(bytes_of("[shell]\nagents = # none\n"), "yes");
}

/* -1 if it is refused. */
static int64_t size_of(const char *text)
{
	AUTO(config_free) struct config c = { 0 };
	AUTO(freep) char *file = xasprintf("[history]\nmax_total = %s\n", text);

	config_parse("f", bytes_of(file), &c);
	if (!c.problems.count)
		return c.values[CONFIG_HISTORY_MAX_TOTAL].number;
	assert_non_null(strstr(c.problems.items[0], "a size from 1M"));
	assert_int_equal(c.values[CONFIG_HISTORY_MAX_TOTAL].number, INT64_C(2048) * MIB);
	return -1;
}

TEST(a_size_takes_any_usual_spelling_of_its_unit)
{
	static const char *const spellings[] = {
		"512M",    "512m", "512MB", "512 MiB",   "512mib",      "512Mi", "0512M",
		"524288K", "0.5G", ".5 gb", "536870912", "536870912 B", "512.M", "\"512 M\"",
	};

	for (size_t i = 0; i < COUNT(spellings); i++)
		assert_int_equal(size_of(spellings[i]), 512 * MIB);
	assert_int_equal(size_of("1M"), MIB);
	assert_int_equal(size_of("3T"), INT64_C(3) << 40);
}

TEST(a_size_that_is_unclear_or_out_of_range_is_refused)
{
	static const char *const mistakes[] = {
		"0",   "256",  "1023K",  "0.99M", "M",        ".G",  "-1G",
		"+1G", "1,5G", "1.2.3G", "1e9",   "0x100M",   "2GG", "2 G B",
		"2iB", "2P",   "1G 2M",  "10%",   "9999999T", "inf",
	};
	AUTO(freep) char *huge = xasprintf("1%0400dG", 0);

	for (size_t i = 0; i < COUNT(mistakes); i++)
		assert_int_equal(size_of(mistakes[i]), -1);
	assert_int_equal(size_of(huge), -1);
}

TEST(utf16_is_named)
{
	assert_reads((struct bytes){ (const uint8_t *)"\xff\xfe[\0s\0", 6 },
	             DEFAULTS "\nf: it is UTF-16, or not text at all; save it as UTF-8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_file_gives_the_defaults),
		cmocka_unit_test(every_spelling_reads_as_the_clean_one),
		cmocka_unit_test(a_line_of_any_length_is_one_line),
		cmocka_unit_test(each_mistake_is_named_with_its_line_and_the_rest_is_read),
		cmocka_unit_test(a_line_that_could_be_misread_is_refused_with_its_cause),
		cmocka_unit_test(quotes_keep_what_would_start_a_comment),
		cmocka_unit_test(an_empty_list_means_none),
		cmocka_unit_test(a_size_takes_any_usual_spelling_of_its_unit),
		cmocka_unit_test(a_size_that_is_unclear_or_out_of_range_is_refused),
		cmocka_unit_test(utf16_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
