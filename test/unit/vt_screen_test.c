/* What output does to the screen and to history. */
#include "test/unit/unit.h"

#include "kaval/vt/scan.h"
#include "proto/screen/row.h"
#include "test/support/vt_rig.h"

static void expect_lines(unsigned cols, unsigned rows, const char *output, const char *history,
                         const char *screen)
{
	AUTO(rig_freep) struct rig *rig = rig_new(cols, rows);

	rig_type(rig, output);
	assert_string_equal(rig_screen(rig), screen);
	assert_string_equal(rig_render(rig, (struct render_options){ .history = true }), history);
}

static struct screen_head head_of(struct rig *rig)
{
	struct screen_head head;

	assert_int_equal(screen_head_read(rig_image(rig), &head), 0);
	return head;
}

static void expect_metadata(struct rig *rig, enum screen_topic topic, const char *expected)
{
	struct screen_head head = head_of(rig);
	struct bytes listed = { rig_image(rig).ptr, head.metadata_size };
	struct bytes text = screen_metadata_text(listed, &head, topic);
	AUTO(freep) char *said = xstrndup((const char *)text.ptr, text.len);

	assert_string_equal(said, expected);
}

TEST(a_cluster_has_one_width)
{
	static const struct {
		const char *text;
		unsigned width, cells;
	} cases[] = {
		{ "e\u0301", 1, 1 },
		{ "日", 2, 1 },
		{ "\u1112\u1161\u11ab", 2, 1 },
		{ "कि", 2, 2 },
		{ "❤", 1, 1 },
		{ "❤\ufe0f", 2, 1 },
		{ "a\ufe0f", 1, 1 },
		{ "#\ufe0f\u20e3", 2, 1 },
		{ "👍🏽", 2, 1 },
		{ "a🏽", 3, 2 },
		{ "🇯🇵🇫", 3, 2 },
		{ "🫠", 2, 1 },
		{ "👨\u200d👩\u200d👧", 2, 1 },
		{ "a\u200d👧", 3, 2 },
		{ "👩🏽\u200d❤\ufe0f\u200d💋\u200d👨🏿", 2, 1 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(20, 1);
		struct row_reader row;
		unsigned cells = 0;

		rig_type(rig, cases[i].text);
		assert_int_equal(head_of(rig).cursor_x, cases[i].width);
		assert_string_equal(rig_transcript(rig), cases[i].text);
		rig_type(rig, "\n");
		assert_true(row_open(&(struct bytes){ rig->history.ptr, rig->history.len }, &row));
		for (struct row_span span; row_read(&row, 1, &span);)
			cells++;
		assert_int_equal(cells, cases[i].cells);
	}
}

TEST(the_column_that_a_wide_character_skips_is_not_text)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 4);

	rig_type(rig, "abc日 x   y");
	assert_string_equal(rig_screen(rig), "abc\n日 x\n   y\n");
	assert_string_equal(rig_transcript(rig), "abc日 x   y");
	expect_lines(4, 2, "abc❤\ufe0fx", "", "abc\n❤\ufe0fx\n");
	expect_lines(4, 2, "\033[?7labc日", "", "abc\n");
}

TEST(overwriting_half_of_a_wide_character_blanks_the_rest)
{
	expect_lines(8, 1, "日本語\033[2Gab", "", " ab 語\n");
	expect_lines(8, 1, "日本語\033[2G\033[P", "", " 本語\n");
	expect_lines(6, 1, "日本語\033[G\033[@", "", " 日本\n");
}

TEST(only_a_region_at_the_top_of_the_main_screen_feeds_history)
{
	expect_lines(9, 3, "\033[3Hstatus\033[1;2ra\r\nb\r\nc\r\nd", "a\nb\n", "c\nd\nstatus\n");
	expect_lines(9, 3, "top\033[2;3r\na\r\nb\r\nc", "", "top\nb\nc\n");
	expect_lines(9, 2, "\033[?1049ha\r\nb\r\nc", "", "b\nc\n");
	expect_lines(9, 2, "ab\033[?69h\033[1;5s\n\n", "", "");
}

TEST(clearing_and_reprinting_leaves_one_copy)
{
	expect_lines(9, 2, "a\r\nb\r\nc\033[2J\033[3J\033[Ha\r\nb\r\nc", "a\n", "b\nc\n");
	expect_lines(9, 2, "a\r\nb\r\nc\033[3J", "", "b\nc\n");
	expect_lines(9, 2, "a\r\nb\r\nc\033[2J", "a\n", "");
}

TEST(history_does_not_run_on_into_a_cleared_screen)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 1);

	rig_type(rig, "abcdef\033[H\033[2Jx");
	assert_string_equal(rig_transcript(rig), "abcd\nx");
}

TEST(side_margins_confine_scrolling_and_editing)
{
#define BOXED "abcde\r\nfghij\r\nklmno\033[?69h\033[2;4s"
	expect_lines(5, 3, BOXED "\033[S", "", "aghie\nflmnj\nk   o\n");
	expect_lines(5, 3, BOXED "\033[2;3H\033[L", "", "abcde\nf   j\nkghio\n");
	expect_lines(5, 3, BOXED "\033[1;2H\033[P", "", "acd e\nfghij\nklmno\n");
	expect_lines(5, 3, BOXED "\033[1;3H\033['}", "", "ab ce\nfg hj\nkl mo\n");
	expect_lines(5, 3, BOXED "\033[?6h1234\r5", "", "a123e\nf5hij\nklmno\n");
}

TEST(erasing_after_a_full_row_keeps_its_last_character)
{
	expect_lines(4, 2, "abcd\033[m\033[Ke", "", "abcd\ne\n");
}

TEST(malformed_utf8_is_replaced)
{
	expect_lines(20, 1, "a\377b\342\202c\300\257d\355\240\200", "", "a�b�c��d���\n");
}

TEST(a_control_inside_a_sequence_still_acts)
{
	expect_lines(9, 2, "abc\033[2\r\nCd", "", "abc\n  d\n");
}

TEST(what_the_program_says_of_itself_is_kept)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);

	assert_int_equal(head_of(rig).metadata[SCREEN_TITLE].offset, 0);
	rig_type(rig, "\033]0;one\a");
	assert_int_equal(head_of(rig).metadata[SCREEN_TITLE].offset, 8);
	rig_type(rig, "\033[22t\033]2;t\377o\033\\");
	expect_metadata(rig, SCREEN_TITLE, "t�o");
	rig_type(rig, "\033[23t\033]7;file://host/tmp\a\033]133;A\a\033]633;E;ls\a\033]633;D;2\a");
	expect_metadata(rig, SCREEN_TITLE, "one");
	expect_metadata(rig, SCREEN_DIRECTORY, "file://host/tmp");
	expect_metadata(rig, SCREEN_MARK_PROMPT, "A");
	expect_metadata(rig, SCREEN_COMMAND_LINE, "ls");
	expect_metadata(rig, SCREEN_MARK_FINISHED, "D;2");
}

TEST(each_status_id_keeps_its_latest_report)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);

	rig_type(rig, "\033]7501;state=idle\a\033]7501;state=blocked:id=a\a\033]7501;state=done\a");
	expect_metadata(rig, SCREEN_STATUS, "state=blocked:id=a\nstate=done\n");
	rig_type(rig, "\033]7501;id=a/b\a\033]7501;id=ab\a\033]7501;state=clear:id=a\a");
	expect_metadata(rig, SCREEN_STATUS, "state=done\nid=ab\nstate=clear:id=a\n");
	rig_type(rig, "\033]7501;state=idle\a");
	expect_metadata(rig, SCREEN_STATUS, "id=ab\nstate=idle\n");
	rig_type(rig, "\033]7501;state=clear\a");
	expect_metadata(rig, SCREEN_STATUS, "state=clear\n");
}

TEST(the_latest_resume_reports_are_kept_with_their_offsets)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);
	AUTO(buf_free) struct buf kept = { 0 };

	rig_type(rig, "\033]7577;pid=1\a\033]7577;a\033\\");
	expect_metadata(rig, SCREEN_RESUME, "13;pid=1\n23;a\n");
	for (int i = 1; i <= 16; i++) {
		rig_type(rig, "\033]7577;bc\a");
		buf_printf(&kept, "%d;bc\n", 23 + 10 * i);
	}
	expect_metadata(rig, SCREEN_RESUME, buf_str(&kept));
}

TEST(each_screen_has_a_keyboard_stack)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);

	rig_type(rig, "\033[>1u\033[>5u\033[=2;2u\033[>4;2m");
	assert_int_equal(head_of(rig).kitty_flags, 7);
	assert_int_equal(head_of(rig).modify_other_keys, 2);
	rig_type(rig, "\033[?1049h");
	assert_int_equal(head_of(rig).kitty_flags, 0);
	rig_type(rig, "\033[>8u\033[?1049l\033[<u\033[>4m");
	assert_int_equal(head_of(rig).kitty_flags, 1);
	assert_int_equal(head_of(rig).modify_other_keys, 0);
	rig_type(rig, "\033[<9u");
	assert_int_equal(head_of(rig).kitty_flags, 0);
}

TEST(feeding_can_stop_at_the_end_of_a_frame)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);
	struct bytes in = bytes_of("\033[?2026ha\033[?2026l\033[?2026hb");
	size_t taken = vt_feed(rig->vt, in, true, NULL);

	assert_int_equal(taken, 17);
	assert_false(vt_in_frame(rig->vt));
	assert_string_equal(rig_screen(rig), "a\n");
	assert_int_equal(vt_feed(rig->vt, bytes_skip(in, taken), true, NULL), in.len - taken);
	assert_true(head_of(rig).modes & SCREEN_IN_FRAME);
	vt_end_frame(rig->vt);
	assert_false(vt_in_frame(rig->vt));
}

TEST(a_resize_keeps_the_rows_below_the_cursor)
{
	AUTO(rig_freep) struct rig *rig = rig_new(6, 4);

	rig_type(rig, "one\r\ntwo\r\nthree\r\nfour\033[3;4H");
	vt_resize(rig->vt, 3, 4);
	assert_string_equal(rig_screen(rig), "thr\nee\nfou\nr\n");
	assert_int_equal(head_of(rig).cursor_x, 0);
	assert_int_equal(head_of(rig).cursor_y, 1);
	vt_resize(rig->vt, 6, 4);
	assert_string_equal(rig_screen(rig), "one\ntwo\nthree\nfour\n");
	assert_int_equal(head_of(rig).cursor_x, 3);
	assert_int_equal(head_of(rig).cursor_y, 2);
}

TEST(history_comes_down_onto_a_full_screen_only)
{
	AUTO(rig_freep) struct rig *rig = rig_new(6, 2);

	rig_type(rig, "a\r\nb\r\nc\r\nd");
	vt_resize(rig->vt, 6, 3);
	assert_string_equal(rig_screen(rig), "b\nc\nd\n");
	rig_type(rig, "\033[H\033[2J$");
	vt_resize(rig->vt, 6, 5);
	assert_string_equal(rig_screen(rig), "$\n");
	assert_string_equal(rig_transcript(rig), "a\n$");
}

TEST(the_main_screen_reflows_behind_the_alternate_one)
{
	AUTO(rig_freep) struct rig *rig = rig_new(8, 3);

	rig_type(rig, "$ editor\r\n\033[?1049h\033[Habc日本");
	vt_resize(rig->vt, 4, 3);
	assert_string_equal(rig_screen(rig), "abc\n");
	rig_type(rig, "\033[?1049l$");
	assert_string_equal(rig_screen(rig), "$ ed\nitor\n$\n");
}

TEST(the_portable_scanners_agree_with_the_vector_ones)
{
	uint64_t seed = 1;

	for (unsigned trial = 0; trial < 256 * SCAN_BLOCK; trial++) {
		struct style styles[SCAN_STYLES + 1] = { 0 };
		uint8_t block[SCAN_BLOCK];
		unsigned unprintable = 0, high = 0, continuations = 0;

		for (unsigned i = 0; i < SCAN_BLOCK; i++) {
			block[i] = i == trial / 256 ? trial : random_below(&seed, 256);
			unprintable |= (unsigned)(block[i] < 0x20 || block[i] > 0x7e) << i;
			high |= (unsigned)(block[i] >> 7) << i;
			continuations |= (unsigned)(block[i] >> 6 == 2) << i;
		}
		assert_int_equal(scan_unprintable(block), unprintable);
		assert_int_equal(scan_unprintable_portable(block), unprintable);
		assert_int_equal(scan_continuations(block), continuations);
		assert_int_equal(scan_continuations_portable(block), continuations);
		assert_int_equal(scan_high(block), high);
		assert_int_equal(scan_high_portable(block), high);

		size_t odd = trial % sizeof styles;
		((uint8_t *)styles)[odd] = 1 + random_below(&seed, 255);
		unsigned changes = 3U << odd / sizeof *styles >> 1 & 0xff;
		assert_int_equal(scan_style_changes(styles), changes);
		assert_int_equal(scan_style_changes_portable(styles), changes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cluster_has_one_width),
		cmocka_unit_test(the_column_that_a_wide_character_skips_is_not_text),
		cmocka_unit_test(overwriting_half_of_a_wide_character_blanks_the_rest),
		cmocka_unit_test(only_a_region_at_the_top_of_the_main_screen_feeds_history),
		cmocka_unit_test(clearing_and_reprinting_leaves_one_copy),
		cmocka_unit_test(history_does_not_run_on_into_a_cleared_screen),
		cmocka_unit_test(side_margins_confine_scrolling_and_editing),
		cmocka_unit_test(erasing_after_a_full_row_keeps_its_last_character),
		cmocka_unit_test(malformed_utf8_is_replaced),
		cmocka_unit_test(a_control_inside_a_sequence_still_acts),
		cmocka_unit_test(what_the_program_says_of_itself_is_kept),
		cmocka_unit_test(each_status_id_keeps_its_latest_report),
		cmocka_unit_test(the_latest_resume_reports_are_kept_with_their_offsets),
		cmocka_unit_test(each_screen_has_a_keyboard_stack),
		cmocka_unit_test(feeding_can_stop_at_the_end_of_a_frame),
		cmocka_unit_test(a_resize_keeps_the_rows_below_the_cursor),
		cmocka_unit_test(history_comes_down_onto_a_full_screen_only),
		cmocka_unit_test(the_main_screen_reflows_behind_the_alternate_one),
		cmocka_unit_test(the_portable_scanners_agree_with_the_vector_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
