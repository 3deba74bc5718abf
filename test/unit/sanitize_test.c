/* A program's raw output, made safe to print as it comes. */
#include "clients/common/sanitize.h"
#include "proto/lib/utf8.h"
#include "test/support/vt_rig.h"
#include "test/unit/unit.h"

/* In pieces of random lengths up to max_len, or in one if that is 0. */
static void sanitize(struct bytes in, uint32_t max_len, uint64_t *seed, struct buf *out)
{
	struct output_sanitizer sanitizer = { 0 };

	while (in.len) {
		size_t len = max_len ? random_below(seed, max_len + 1) : in.len;

		len = MIN(len, in.len);
		sanitize_add_output(&sanitizer, out, (struct bytes){ in.ptr, len });
		in = bytes_skip(in, len);
	}
	sanitize_end_output(&sanitizer, out);
}

static void add_random_output(uint64_t *seed, struct buf *out)
{
	static const char *const PIECES[] = {
		"text",
		"日本",
		"🙂",
		"\xe6\x97",
		"\x80",
		"\xc2\x9b",
		"\x7f",
		"\r",
		"\r\n",
		"\n",
		"\t",
		"\b",
		"\a",
		"\33[K",
		"\33[2K",
		"\33[1G",
		"\33[m",
		"\33[31m",
		"\33[1;32m",
		"\33[2J",
		"\33[6n",
		"\33",
		"\33[",
		"\30",
		"\33]2;title\a",
		"\33(0",
		"\33Pdata\33\\",
		"\r\33[K",
	};

	for (int i = 0; i < 30; i++) {
		uint32_t kind = random_below(seed, COUNT(PIECES) + 2);

		if (kind < COUNT(PIECES))
			buf_puts(out, PIECES[kind]);
		else if (kind ==
		         COUNT(PIECES)) /* about as long as the sanitizer holds, or longer */
			buf_printf(out, "\33[%0*dm", 250 + (int)random_below(seed, 20), 35);
		else
			buf_printf(out, "\33]52;c;%0300d\a", 0);
	}
}

TEST(the_result_is_the_same_however_the_output_is_split)
{
	for (uint64_t round = 0; round < 1000; round++) {
		AUTO(buf_free) struct buf in = { 0 }, whole = { 0 }, split = { 0 };
		uint64_t seed = round;

		add_random_output(&seed, &in);
		sanitize(buf_bytes(&in), 0, &seed, &whole);
		sanitize(buf_bytes(&in), round % 2 ? 1 : 40, &seed, &split);
		assert_true(utf8_valid(buf_bytes(&split)));
		assert_string_equal(buf_str(&whole), buf_str(&split));
	}
}

static void assert_becomes(const char *in, const char *expected)
{
	AUTO(buf_free) struct buf out = { 0 };

	sanitize(bytes_of(in), 0, NULL, &out);
	assert_string_equal(buf_str(&out), expected);
}

TEST(only_text_and_colours_get_through)
{
	assert_becomes("a\33]52;c;eA==\a\33[6n\33[2J\ab\r\n", "ab\r\n");
	assert_becomes("\33[31mred", "\33[31mred\33[m");
	assert_becomes("cut\33]2;tit", "cut");
}

TEST(a_progress_display_can_redraw_its_own_line_and_no_other)
{
	assert_becomes("downloading\rdone\33[K\33[2C\33[1G\n",
	               "downloading\rdone\33[K\33[2C\33[1G\n");
	assert_becomes("\33[A\33[2K\33[H\33[J\33[?2Kx", "\33[2Kx");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_result_is_the_same_however_the_output_is_split),
		cmocka_unit_test(only_text_and_colours_get_through),
		cmocka_unit_test(a_progress_display_can_redraw_its_own_line_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
