/* The ways out of the emulator: text, the hash and repaints. */
#include "test/unit/unit.h"

#include <errno.h>

#include "test/support/vt_rig.h"

#define RENDER(rig, ...) rig_render(rig, (struct render_options){ __VA_ARGS__ })

TEST(options_choose_the_lines)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 3);

	rig_type(rig, "one\r\n\r\nlong line\r\n");
	assert_string_equal(RENDER(rig, .history = true), "one\n\nlong\n");
	assert_string_equal(RENDER(rig, .viewport = true), " lin\ne\n\n");
	assert_string_equal(RENDER(rig, .history = true, .viewport = true, .join = true),
	                    "one\n\nlong line\n\n");
	assert_string_equal(RENDER(rig, .history = true, .viewport = true, .tail = 3),
	                    "long\n lin\ne\n");
	assert_string_equal(RENDER(rig, .history = true, .viewport = true, .join = true, .tail = 2),
	                    "\nlong line\n");
	assert_string_equal(RENDER(rig, .history = true, .tail = 1), "long\n");
}

TEST(history_is_wrapped_to_the_present_width)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 2);

	rig_type(rig, "ab日本\033[44m\033[K\033[m\r\n\n\033[H");
	vt_resize(rig->vt, 3, 2);
	assert_string_equal(RENDER(rig, .history = true), "ab\n日\n本\n");
}

TEST(each_coloured_line_stands_alone)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 3);

	rig_type(rig, "a\033[1;31mbcde  \r\n\033[0;44m \033[m");
	assert_string_equal(RENDER(rig, .viewport = true, .ansi = true),
	                    "a\033[0;1;31mbcd\033[0m\n\033[0;1;31me\033[0m\n\033[0;44m \033[0m\n");
}

TEST(a_bad_row_fails_only_a_render_that_reads_it)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 1);
	AUTO(buf_free) struct buf out = { 0 };
	struct render_options all = { .history = true };
	size_t lines;

	rig_type(rig, "a\r\nb\r\nc\r\n");
	*(uint8_t *)memchr(rig->history.ptr, 'b', rig->history.len) = '\033';
	buf_puts(&out, "kept");
	assert_int_equal(screen_render(rig_image(rig), buf_bytes(&rig->history), all, &out, &lines),
	                 -EBADMSG);
	assert_string_equal(buf_str(&out), "kept");
	assert_string_equal(RENDER(rig, .history = true, .tail = 1), "c\n");
}

static uint64_t hash_after(const char *output)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 2);

	rig_type(rig, output);
	return screen_hash(rig_image(rig));
}

TEST(the_hash_is_of_how_the_screen_looks)
{
	static const char *const others[] = { "ab de", "ab d\r\nc\r", "a bd\r\nc",
		                              "ab \033[1md\033[mc", "ab\033[7m \033[mdc" };
	uint64_t hash = hash_after("ab dc");

	assert_int_equal(hash, hash_after("\033]2;t\axb\033[31m \033[md\r\nc\033[Ha\033[2;2H"));
	for (size_t i = 0; i < COUNT(others); i++)
		assert_int_not_equal(hash, hash_after(others[i]));
	assert_int_equal(screen_hash(bytes_of("not an image")), 0);
}

TEST(a_plain_screen_is_painted_plainly)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 3);

	rig_type(rig, "first\r\nwrapped\r\n\a\033[c\033]52;c;aGk=\a");
	AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
	assert_string_equal(buf_str(&viewer->stream), "\r\033[Jfirst\r\nwrapped\r\n\033[3;1H");
}

TEST(a_line_that_runs_from_history_into_the_screen_stays_one_line)
{
	AUTO(rig_freep) struct rig *rig = rig_new(4, 1);

	rig_type(rig, "abc日\rdef本");
	AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
	assert_string_equal(rig_transcript(viewer), "abcdef本");
}

TEST(a_repaint_keeps_what_the_terminal_held)
{
	AUTO(rig_freep) struct rig *rig = rig_new(9, 3);
	AUTO(rig_freep) struct rig *viewer = rig_new(9, 3);
	AUTO(buf_free) struct buf paint = { 0 };

	rig_type(rig, "new");
	rig_type(viewer, "1\r\n2\r\n3\r\nstale\033[A");
	vt_paint(rig->vt, buf_bytes(&rig->history), &paint);
	rig_feed(viewer, buf_bytes(&paint));
	assert_string_equal(rig_screen(viewer), "new\n");
	assert_string_equal(rig_transcript(viewer), "1\n2\nnew");
}

TEST(a_clipped_repaint_holds_the_cursor)
{
	AUTO(rig_freep) struct rig *rig = rig_new(8, 4);
	AUTO(rig_freep) struct rig *viewer = rig_new(4, 2);
	AUTO(buf_free) struct buf paint = { 0 };
	struct screen_head head;

	rig_type(rig, "top\r\n日本語x\r\n0123456\r\nbottom\033[3;5H");
	rig_type(viewer, "junk\033(0\033[4;41m\033[4h");
	vt_paint_clipped(rig->vt, 4, 2, &paint);
	rig_feed(viewer, buf_bytes(&paint));
	assert_string_equal(RENDER(viewer, .history = true, .viewport = true, .ansi = true),
	                    " 本\n1234\n");
	assert_int_equal(screen_head_read(rig_image(viewer), &head), 0);
	assert_int_equal(head.cursor_x, 3);
	assert_int_equal(head.cursor_y, 1);
}

TEST(input_modes_are_stated_whatever_was_set)
{
	AUTO(rig_freep) struct rig *rig = rig_new(8, 4);
	AUTO(rig_freep) struct rig *viewer = rig_new(8, 4);
	AUTO(buf_free) struct buf paint = { 0 };

	rig_type(rig, "\033]2;title\a\033[?1000;1006;2004h\033[=3u\033[5 q");
	rig_type(viewer, "\033[?1;1003;1004;1016h\033=\033[=8u\033[>4;2m\033[20h");
	vt_paint_modes(rig->vt, &paint);
	rig_feed(viewer, buf_bytes(&paint));
	assert_null(rig_difference(rig, viewer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_choose_the_lines),
		cmocka_unit_test(history_is_wrapped_to_the_present_width),
		cmocka_unit_test(each_coloured_line_stands_alone),
		cmocka_unit_test(a_bad_row_fails_only_a_render_that_reads_it),
		cmocka_unit_test(the_hash_is_of_how_the_screen_looks),
		cmocka_unit_test(a_plain_screen_is_painted_plainly),
		cmocka_unit_test(a_line_that_runs_from_history_into_the_screen_stays_one_line),
		cmocka_unit_test(a_repaint_keeps_what_the_terminal_held),
		cmocka_unit_test(a_clipped_repaint_holds_the_cursor),
		cmocka_unit_test(input_modes_are_stated_whatever_was_set),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
