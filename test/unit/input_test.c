/* What is read from keys and from a shell's output: half-written lines, and one command's part. */
#include "padi/shell/exec_capture.h"
#include "proto/keys/typed_line.h"
#include "test/unit/unit.h"

static struct store_line after_person(const char *keys)
{
	struct tokenizer tokenizer = { 0 };
	struct store_line line = { 0 };

	for (struct bytes in = bytes_of(keys); in.len;) {
		struct key_token token = tokenizer_next(&tokenizer, in);

		typed_line_update(&line, token, (struct keystroke){ 0, 5, 7 });
		in = bytes_skip(in, token.text.len);
	}
	return line;
}

TEST(a_line_is_half_written_until_it_is_surely_gone)
{
	static const char *const WRITTEN[] = {
		"a",           "é\177b",          "ab\177",
		"a\rb",        "\33[A",           "\33OA\177",
		"a\t\177\177", "ab\33[D\177\177", "\33[200~a\r\33[201~",
		"a\n",         "a\33[13;2u",      "a\33[27;2;13~",
		"a\33\r",      "\33[97u",         "\22",
	};
	static const char *const EMPTY[] = {
		"",
		"a\r",
		"é\177",
		"abc\3",
		"abc\25",
		"a\33[13u",
		"a\33[99;5u",
		"\33[I\33[<0;1;1M",
		"\33[D\33[B\14",
		"\33[27u",
		"\33[?1;2c",
		"\33[57441u",
		"\33[97;1:3u",
		"\177",
	};

	for (size_t i = 0; i < COUNT(WRITTEN); i++)
		if (!after_person(WRITTEN[i]).human_characters)
			fail_msg("keys %zu left no line", i);
	for (size_t i = 0; i < COUNT(EMPTY); i++)
		if (after_person(EMPTY[i]).human_characters)
			fail_msg("keys %zu left a line", i);
}

TEST(a_script_is_told_from_a_person_and_its_enter_is_noted)
{
	struct store_line line = after_person("a");
	static char flood[MIB];

	typed_line_update_script(&line, bytes_of("b"), (struct keystroke){ 9, 6, 8 });
	assert_true(line.human_characters && line.script_text && line.typist == 9 &&
	            !line.entered_ms);
	memset(flood, '\r', sizeof flood);
	typed_line_update_script(&line, (struct bytes){ (uint8_t *)flood, sizeof flood },
	                         (struct keystroke){ 9, 60, 80 });
	assert_true(!line.human_characters && !line.script_text && line.entered_offset == 60);
}

/* Random output, as a terminal would pass it on, fed in random pieces. */
TEST(a_capture_is_the_commands_output_however_it_is_cut)
{
	static const char *const PARTS[] = {
		"a",
		"\r",
		"\n",
		"\33",
		"\33]",
		"\a",
		"\33]133;D;1;aid=43\a",
		"\33]633;P;KoluExec=ta",
		"\33]633;P;KoluExec=other:0\a",
		"\33[1m",
		"\xff",
		"0123456789012345678901234567890123456789",
	};
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		AUTO(capture_free) struct capture c = { .tag = "tag", .shell = 42, .max = MIB };
		AUTO(buf_free) struct buf written = { 0 }, stream = { 0 };

		buf_puts(&stream, "echo\r\n\33]633;P;KoluExec=tag\a");
		for (uint32_t n = random_below(&seed, 12); n > 0; n--) {
			const char *part = PARTS[random_below(&seed, COUNT(PARTS))];

			buf_puts(&written, part);
			buf_puts(&stream, streq(part, "\n") ? "\r\n" : part);
		}
		buf_puts(&stream, "\33]633;P;KoluExec=tag:17\aprompt\33]133;D;0;aid=42\a");
		for (size_t at = 0, len; at < stream.len; at += len) {
			len = 1 + random_below(&seed, 30);
			capture_feed(&c,
			             (struct bytes){ stream.ptr + at, MIN(len, stream.len - at) });
		}
		capture_finish(&c);
		assert_true(c.state == CAPTURE_DONE && c.status == 17);
		assert_true(bytes_equal(buf_bytes(&c.output), buf_bytes(&written)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_is_half_written_until_it_is_surely_gone),
		cmocka_unit_test(a_script_is_told_from_a_person_and_its_enter_is_noted),
		cmocka_unit_test(a_capture_is_the_commands_output_however_it_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
