/* A wait's result depends on the bytes, and not on how they were cut. */
#include <stdio.h>

#include "padi/shell/exec_capture.h"
#include "proto/verbs/pattern.h"
#include "test/support/match_check.h"
#include "test/unit/unit.h"

#define PICK(seed, list) (list)[random_below(seed, COUNT(list))]

static const char *const CHARACTERS[] = { "a",   "a",   "b",   "1",   " ",   "é",     "日",
	                                  ".",   "\\d", "\\w", "\\s", "\\S", "\\W",   "[^a]",
	                                  "\\r", "\\n", "\\R", "\\X", "\\e", "(?s:.)" };
static const char *const ASSERTIONS[] = {
	"^",   "$",   "$",       "\\b",    "\\b",       "\\B",     "\\z",      "\\Z",        "\\A",
	"\\G", "\\K", "(?-m:$)", "(?<=a)", "(?<![b1])", "(?<=^é)", "(?<!\\b)", "(?<=\\r\\n)"
};
static const char *const REPEATS[] = { "", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "++" };
static const char *const GROUPS[] = { "(?:", "(?:", "(", "(?=", "(?!", "(?!", "(?>" };
static const char *const OUTPUTS[] = {
	"a",     "a",       "b",    "1",         " ",    "ab",       "é",    "日",
	"😀",     "e\u0301", "\r\n", "\r\n",      "\n",   "\r",       "\t",   "\33[1m",
	"\33[m", "\33(B",   "\33",  "\33]0;a\a", "\xff", "\xe6\x97", "\x80", "\33Pb\r\n\33\\"
};

static void add_pattern(uint64_t *seed, int depth, struct buf *out)
{
	for (uint32_t items = 1 + random_below(seed, 4); items; items--) {
		uint32_t kind = random_below(seed, depth ? 12 : 9);

		if (kind < 6) {
			buf_puts(out, PICK(seed, CHARACTERS));
			buf_puts(out, PICK(seed, REPEATS));
		} else if (kind < 9) {
			buf_puts(out, PICK(seed, ASSERTIONS));
		} else {
			const char *group = PICK(seed, GROUPS);

			buf_puts(out, group);
			add_pattern(seed, depth - 1, out);
			buf_puts(out, streq(group, "(") && kind == 9 ? ")\\1" : ")");
		}
		if (items > 1 && !random_below(seed, 8))
			buf_puts(out, "|");
	}
}

static void check(const struct match_case *c, size_t max_piece, uint64_t seed)
{
	const char *problem = match_case_check(c, max_piece, seed);

	if (!problem)
		return;
	fprintf(stderr, "%s: /%s/ from %zu in \"", problem, c->pattern, c->since);
	for (size_t i = c->output.len - MIN(c->output.len, 120); i < c->output.len; i++)
		fprintf(stderr,
		        c->output.ptr[i] >= ' ' && c->output.ptr[i] < 127 ? "%c" : "\\x%02x",
		        c->output.ptr[i]);
	fprintf(stderr, "\", which has %zu bytes\n", c->output.len);
	fail();
}

/* Some texts begin with filler, so that the rest lies across the end of a block of starts. */
TEST(random_patterns_match_as_in_the_whole_text_however_it_is_cut)
{
	const char *asked = getenv("KOLU_TEST_PATTERNS");
	uint64_t count = asked ? strtoull(asked, NULL, 10) : 4000;

	for (uint64_t n = 0; n < count; n++) {
		AUTO(buf_free) struct buf pattern = { 0 }, output = { 0 };
		uint64_t seed = n;

		add_pattern(&seed, 2, &pattern);
		for (uint32_t i = n % 4 ? 0 : 240 + random_below(&seed, 16); i; i--)
			buf_byte(&output, i % 5 ? '-' : '\n');
		for (uint32_t i = 1 + random_below(&seed, 14); i; i--)
			buf_puts(&output, PICK(&seed, OUTPUTS));
		struct match_case c = { buf_str(&pattern), buf_bytes(&output),
			                n % 3 ? 0 : random_below(&seed, (uint32_t)output.len + 1) };

		check(&c, n % 2 ? 5 : 1, seed);
	}
}

static void expect(const char *pattern, struct bytes output, size_t since, int wanted,
                   const char *line)
{
	const size_t pieces[] = { 0, output.len < 1000 ? 1 : 3000, 8192 };
	struct match_case c = { pattern, output, since };

	for (size_t i = 0; i < COUNT(pieces); i++) {
		struct matcher_result r = { 0 };

		assert_true(match_case_feed(&c, pieces[i], i, &r));
		if ((int)r.state != wanted)
			fail_msg("/%s/ has the state %d, not %d", pattern, r.state, wanted);
		if (line)
			assert_string_equal(r.line, line);
		free(r.line);
	}
}

TEST(a_match_is_certain_once_no_more_output_can_undo_it)
{
	static const struct {
		const char *pattern, *output;
		int state;
		const char *line;
	} CASES[] = {
		{ "^errors: 1$", "errors: 1", MATCHER_IF_END, "errors: 1" },
		{ "^errors: 1$", "errors: 10\r\n", MATCHER_NONE, NULL },
		{ "^errors: 1$", "errors: 1\r", MATCHER_DONE, "errors: 1" },
		{ "\\$ $", "a\r\n\33[1m$ \33[m", MATCHER_IF_END, "$ " },
		{ "ok\\b", "ok", MATCHER_IF_END, "ok" },
		{ "ok(?! not)", "ok no", MATCHER_IF_END, "ok no" },
		{ "ok(?! not)", "ok now", MATCHER_OPEN_LINE, "ok now" },
		{ "ok\\Z", "ok\r\n", MATCHER_IF_END, "ok" },
		{ "Password: ", "Password: ", MATCHER_OPEN_LINE, "Password: " },
		{ "\\d+", "port 80", MATCHER_OPEN_LINE, "port 80" },
		{ ".*done", "all done", MATCHER_OPEN_LINE, "all done" },
		{ "a.*z|ab", "ab", MATCHER_OPEN_LINE, "ab" },
		{ "\\berror: .*", "error: x", MATCHER_OPEN_LINE, "error: x" },
		{ "^a$(?s:.*)z", "a\r\nb\r\nz", MATCHER_DONE, "a" },
		{ "a(?s:.*)z|b", "a\r\nb\r\nz\r\n", MATCHER_DONE, "b" },
		{ "\\e\\[31m|late", "\33[31mred\r\nlate\r\n", MATCHER_DONE, "red" },
		{ "a\\r\\n\\Kb", "a\r\nb\xff\r\n", MATCHER_DONE, "b\ufffd" },
		{ "\\sb", "a\r\nb\r\n", MATCHER_DONE, "b" },
		{ "^[^#]", "#a\r\n#b", MATCHER_NONE, NULL },
		{ "\\nb", "a\r\nb\r\n", MATCHER_DONE, "b" },
		{ "\\n", "a\r\nb\r\n", MATCHER_DONE, "a" },
	};

	for (size_t i = 0; i < COUNT(CASES); i++)
		expect(CASES[i].pattern, bytes_of(CASES[i].output), 0, CASES[i].state,
		       CASES[i].line);
}

TEST(what_came_before_the_start_is_context)
{
	expect("^0", bytes_of("errors: 10\r\n"), 9, MATCHER_NONE, NULL);
	expect("\\b0", bytes_of("errors: 10\r\n"), 9, MATCHER_NONE, NULL);
	expect("10", bytes_of("errors: 10\r\n"), 9, MATCHER_NONE, NULL);
	expect("\\G0", bytes_of("errors: 10\r\n"), 9, MATCHER_DONE, "errors: 10");
	expect("^red$", bytes_of("\33[31mred\r\n"), 3, MATCHER_DONE, "red");
	expect("^1m", bytes_of("\33[31mred\r\n"), 3, MATCHER_NONE, NULL);
	expect("^日$", bytes_of("日\r\n"), 1, MATCHER_DONE, "日");
}

static void repeat(struct buf *out, const char *text, size_t times)
{
	while (times--)
		buf_puts(out, text);
}

TEST(long_output_has_no_edges_inside_it)
{
	static const char *const ABSENT[] = { "^errors: 1$", "1\\b",     "\\b0", "^ in",
		                              "l\\n",        "\\Gin",    "\\Aé", "(?<!é)é{9}x",
		                              "é\\z",        "é(?![éx])" };
	AUTO(buf_free) struct buf text = { 0 };

	repeat(&text, "errors: 10 in total\r\n", 3000);
	buf_puts(&text, "<");
	repeat(&text, "é", 30000);
	buf_puts(&text, "x>\r\n");
	for (size_t i = 0; i < COUNT(ABSENT); i++)
		expect(ABSENT[i], buf_bytes(&text), 1, MATCHER_NONE, NULL);
	expect("^<é+x>$", buf_bytes(&text), 1, MATCHER_DONE, NULL);
	expect("(?<=é{4096})x", buf_bytes(&text), 1, MATCHER_DONE, NULL);
	/* Only the end of its reach decides this one. */
	expect("(?>\\Aerrors)(?s:.*)10", buf_bytes(&text), 0, MATCHER_DONE, "errors: 10 in total");
	expect("\\Aerrors(?s:.*)\\z", buf_bytes(&text), 0, MATCHER_NONE, NULL);
}

TEST(nothing_matches_across_a_gap)
{
	struct matcher_limits limits = { .cpu_ms = 5000, .steps = PATTERN_STEPS_MAX };
	struct matcher *m = matcher_new(bytes_of("ab|^b|a$"), 0, &(struct error){ 0 });

	assert_true(matcher_feed(m, 0, bytes_of("a"), &limits));
	assert_true(matcher_feed(m, 9, bytes_of("b\r\n"), &limits));
	assert_int_equal(matcher_result(m).state, MATCHER_NONE);
	matcher_free(m);
}

TEST(a_piece_that_reached_a_limit_can_be_fed_again)
{
	struct matcher_limits limits = { .cpu_ms = 5000, .steps = 100 };
	struct matcher *m = matcher_new(bytes_of("^(a+)+$|b"), 0, &(struct error){ 0 });
	struct bytes output = bytes_of("aaaaaaaaaaaa b\r\n");

	assert_false(matcher_feed(m, 0, output, &limits));
	limits.steps = PATTERN_STEPS_MAX;
	assert_true(matcher_feed(m, 0, output, &limits));
	AUTO(freep) char *line = matcher_result(m).line;

	assert_string_equal(line, "aaaaaaaaaaaa b");
	matcher_free(m);
}

TEST(exec_captures_the_same_however_the_output_is_cut)
{
	static const char *const PARTS[] = { "a",          "\r",   "\n", "\r\n",
		                             "\33",        "\33]", "\a", "\33]133;D;1\a",
		                             "\33]633;P;", "é" };

	for (uint64_t n = 0; n < 2000; n++) {
		AUTO(buf_free) struct buf output = { 0 }, wanted = { 0 };
		AUTO(capture_free) struct capture c = { .tag = "t", .shell = 7, .max = MIB };
		uint64_t seed = n;

		buf_puts(&output, "echo\r\n\33]633;P;KoluExec=t\a");
		size_t start = output.len;

		for (uint32_t i = random_below(&seed, 12); i; i--)
			buf_puts(&output, PICK(&seed, PARTS));
		for (size_t i = start; i < output.len; i++)
			if (!starts_with(buf_str(&output) + i, "\r\n"))
				buf_byte(&wanted, output.ptr[i]);
		buf_puts(&output, "\33]633;P;KoluExec=t:3\aprompt");
		for (size_t at = 0, len; at < output.len; at += len) {
			len = 1 + random_below(&seed, (uint32_t)MIN(output.len - at, 1 + n % 9));
			capture_feed(&c, (struct bytes){ output.ptr + at, len });
		}
		capture_finish(&c);
		assert_int_equal(c.status, 3);
		assert_string_equal(buf_str(&c.output), buf_str(&wanted));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_patterns_match_as_in_the_whole_text_however_it_is_cut),
		cmocka_unit_test(a_match_is_certain_once_no_more_output_can_undo_it),
		cmocka_unit_test(what_came_before_the_start_is_context),
		cmocka_unit_test(long_output_has_no_edges_inside_it),
		cmocka_unit_test(nothing_matches_across_a_gap),
		cmocka_unit_test(a_piece_that_reached_a_limit_can_be_fed_again),
		cmocka_unit_test(exec_captures_the_same_however_the_output_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
