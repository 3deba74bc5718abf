/* Endless output, the largest screens, and images that are damaged or from another release. */
#include "test/unit/unit.h"

#include <errno.h>

#include "kaval/vt/image.h"
#include "proto/screen/row.h"
#include "test/support/vt_rig.h"

static void repeat(struct rig *rig, const char *text, size_t times)
{
	AUTO(buf_free) struct buf all = { 0 };

	while (times--)
		buf_puts(&all, text);
	rig_feed(rig, buf_bytes(&all));
}

TEST(an_endless_sequence_is_neither_kept_nor_waited_for)
{
	static const char *const openings[] = { "\033]2;", "\033]52;c;", "\033P", "\033_",
		                                "\033[" };

	for (size_t i = 0; i < COUNT(openings); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

		rig_type(rig, openings[i]);
		repeat(rig, "11111111", MIB / 4);
		assert_in_range(rig_image(rig).len, 0, 10 * KIB);
		assert_int_equal(vt_boundary(rig->vt), rig->stream.len);
		rig_type(rig, "\033\\after");
		assert_string_equal(rig_screen(rig), "after\n");
		assert_string_equal(buf_str(&rig->visible), "after");
	}
}

TEST(a_long_clipboard_write_reaches_viewers_whole)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);

	rig_type(rig, "\033]52;c;");
	repeat(rig, "aGkh", 200000);
	rig_reload(rig);
	rig_type(rig, "\a");
	assert_true(bytes_equal(buf_bytes(&rig->visible), buf_bytes(&rig->stream)));
}

TEST(huge_parameters_stop_at_the_screen)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);

	for (const char *final = "@ABCDEFGHILMPSTXZ`ade"; *final; final++) {
		AUTO(freep) char *huge = xasprintf("\033[99999999999999999999%c", *final);

		rig_type(rig, huge);
	}
	rig_type(rig, "\033[4294967297;4294967297Hx");
	assert_string_equal(rig_screen(rig), "\n\n         x\n");
	rig_type(rig, "\033cx\033[4294967295b");
	assert_int_equal(strlen(rig_transcript(rig)), 1 + UINT16_MAX);
}

TEST(a_pile_of_combining_marks_is_cut)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);

	rig_type(rig, "é");
	repeat(rig, "\u0301", 100000);
	rig_type(rig, "x");
	assert_int_equal(strlen(rig_transcript(rig)), ROW_GLYPH_MAX + 1);
}

TEST(stacks_and_statuses_forget_their_oldest)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);

	for (int i = 0; i < 1000; i++) {
		AUTO(freep)
		char *text = xasprintf("\033]2;%d\a\033[22t\033[>1u\033]7501;id=%d\a", i, i);

		rig_type(rig, text);
	}
	rig_reload(rig);
	assert_in_range(rig_image(rig).len, 0, 2 * KIB);
}

TEST(links_that_scroll_away_make_room_for_more)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);
	struct row_reader row;
	struct row_span span;

	for (int i = 0; i < 10000; i++) {
		AUTO(freep) char *text = xasprintf("\033]8;;%d\a%d\033]8;;\a\r\n", i, i);

		rig_type(rig, text);
	}
	for (struct bytes rows = buf_bytes(&rig->history); rows.len;) {
		assert_true(row_open(&rows, &row) && row_read(&row, 10, &span));
		assert_int_equal(span.link.len, 1 + span.text.len);
		assert_memory_equal(span.link.ptr + 1, span.text.ptr, span.text.len);
	}
}

TEST(the_fullest_row_fits)
{
	AUTO(rig_freep) struct rig *rig = rig_new(SCREEN_COLS_MAX, 1);

	for (int x = 0; x < SCREEN_COLS_MAX; x++) {
		AUTO(freep)
		char *pen = xasprintf("\033[1;38;5;%d;41;58;5;1m\033]8;;%0200d\aé", x % 2, x);

		rig_type(rig, pen);
		repeat(rig, "\u0301", 20);
	}
	rig_reload(rig);
	rig_type(rig, "\n");
	assert_in_range(rig->history.len, 50000, ROW_SIZE_MAX);
	assert_int_equal(strlen(rig_transcript(rig)), SCREEN_COLS_MAX * ROW_GLYPH_MAX);
}

TEST(the_largest_screen_survives_the_smallest)
{
	AUTO(rig_freep) struct rig *rig = rig_new(SCREEN_COLS_MAX, SCREEN_ROWS_MAX);

	repeat(rig, "x", SCREEN_COLS_MAX * SCREEN_ROWS_MAX);
	rig_reload(rig);
	vt_resize(rig->vt, SCREEN_COLS_MIN, SCREEN_ROWS_MIN);
	vt_resize(rig->vt, SCREEN_COLS_MAX, SCREEN_ROWS_MAX);
	assert_int_equal(strlen(rig_transcript(rig)), SCREEN_COLS_MAX * SCREEN_ROWS_MAX);
}

TEST(a_prompt_has_a_small_image_and_saving_stays_near_it)
{
	AUTO(rig_freep) struct rig *rig = rig_new(80, 24);
	uint8_t room[4 * KIB];

	rig_type(rig, "\033]0;me@host: ~\a\033[?2004h\033[1;32mme@host\033[m:\033[34m~\033[m❯ ");
	memset(room, 0xaa, sizeof room);
	size_t len = vt_save(rig->vt, room);
	assert_in_range(len, 0, KIB);
	for (size_t at = len + 64; at < sizeof room; at++)
		assert_int_equal(room[at], 0xaa);
}

TEST(a_cut_image_or_another_version_is_refused)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);
	struct vt *vt = NULL;

	rig_type(rig, "text\033[?1049h");
	struct bytes image = rig_image(rig);
	size_t needed = image.len - sizeof(struct section_head) - sizeof(struct stored_facts);
	for (size_t len = 0; len < needed; len++)
		assert_int_equal(vt_load(&rig->host, (struct bytes){ image.ptr, len }, &vt),
		                 -EBADMSG);
	rig->image.ptr[0]++;
	assert_int_equal(vt_load(&rig->host, image, &vt), -EPROTO);
	assert_null(vt);
}

TEST(an_image_with_any_byte_damaged_is_refused_or_stays_usable)
{
	static const uint8_t values[] = { 0, 1, 8, 0x1b, 0xff };
	AUTO(rig_freep) struct rig *source = rig_new(10, 3);
	unsigned refused = 0;

	rig_type(source, "\033]2;t\a\033[31m日本\033]8;;u\atext that wraps\0337");
	struct bytes image = rig_image(source);
	for (size_t i = 0; i < image.len * COUNT(values); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(10, 3);
		uint8_t *byte = source->image.ptr + i / COUNT(values), original = *byte;
		struct vt *vt;

		*byte = values[i % COUNT(values)];
		int error = vt_load(&rig->host, image, &vt);
		*byte = original;
		refused += error != 0;
		if (error)
			continue;
		vt_free(rig->vt);
		rig->vt = vt;
		vt_resize(vt, 3, 2);
		rig_reload(rig);
		AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
		assert_int_equal(viewer->visible.len, viewer->stream.len);
	}
	assert_true(refused > 0);
}

TEST(a_section_from_a_later_release_is_skipped)
{
	AUTO(rig_freep) struct rig *rig = rig_new(10, 3);

	rig_type(rig, "text");
	rig_image(rig);
	buf_add(&rig->image, &(struct section_head){ .tag = 999, .len = 3 },
	        sizeof(struct section_head));
	buf_puts(&rig->image, "new");
	vt_free(rig->vt);
	assert_int_equal(vt_load(&rig->host, buf_bytes(&rig->image), &rig->vt), 0);
	assert_string_equal(rig_screen(rig), "text\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_endless_sequence_is_neither_kept_nor_waited_for),
		cmocka_unit_test(a_long_clipboard_write_reaches_viewers_whole),
		cmocka_unit_test(huge_parameters_stop_at_the_screen),
		cmocka_unit_test(a_pile_of_combining_marks_is_cut),
		cmocka_unit_test(stacks_and_statuses_forget_their_oldest),
		cmocka_unit_test(links_that_scroll_away_make_room_for_more),
		cmocka_unit_test(the_fullest_row_fits),
		cmocka_unit_test(the_largest_screen_survives_the_smallest),
		cmocka_unit_test(a_prompt_has_a_small_image_and_saving_stays_near_it),
		cmocka_unit_test(a_cut_image_or_another_version_is_refused),
		cmocka_unit_test(an_image_with_any_byte_damaged_is_refused_or_stays_usable),
		cmocka_unit_test(a_section_from_a_later_release_is_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
