/* What holds of any output, tried on seeded random streams. VT_SEEDS=N tries more of them. */
#include "test/unit/unit.h"

#include "test/support/vt_rig.h"
#include "test/support/vt_stream.h"

struct trial {
	uint64_t number, seed;
	unsigned cols, rows;
	struct buf stream;
};

static void pick_size(struct trial *t, unsigned *cols, unsigned *rows)
{
	*cols = 2 + random_below(&t->seed, random_below(&t->seed, 4) ? 14 : 90);
	*rows = 1 + random_below(&t->seed, 9);
}

/* Start the next trial; false, with *t released, after the last. */
static bool next_trial(struct trial *t, enum stream_kind kind)
{
	const char *wanted = getenv("VT_SEEDS");

	buf_free(&t->stream);
	if (t->number++ == (wanted ? strtoull(wanted, NULL, 10) : 1500))
		return false;
	t->seed = t->number;
	pick_size(t, &t->cols, &t->rows);
	stream_random(&t->seed, kind, 1 + random_below(&t->seed, 200), &t->stream);
	return true;
}

static struct rig *fed_whole(const struct trial *t)
{
	struct rig *rig = rig_new(t->cols, t->rows);

	rig_feed(rig, buf_bytes(&t->stream));
	return rig;
}

static void expect(const struct trial *t, const char *difference)
{
	if (difference)
		fail_msg("trial %llu, %ux%u: %s differs", (unsigned long long)t->number, t->cols,
		         t->rows, difference);
}

static void expect_identical(const struct trial *t, struct rig *a, struct rig *b)
{
	expect(t, bytes_equal(rig_image(a), rig_image(b)) ? NULL : "image");
	expect(t, bytes_equal(buf_bytes(&a->history), buf_bytes(&b->history)) ? NULL : "history");
	expect(t, bytes_equal(buf_bytes(&a->replies), buf_bytes(&b->replies)) ? NULL : "a reply");
	expect(t, bytes_equal(buf_bytes(&a->visible), buf_bytes(&b->visible)) ? NULL : "visible");
}

static void feed_in_parts(struct trial *t, struct rig *rig, uint32_t longest, bool reload)
{
	for (struct bytes in = buf_bytes(&t->stream); in.len;) {
		size_t len = 1 + random_below(&t->seed, (uint32_t)MIN(longest, in.len));

		rig_feed(rig, (struct bytes){ in.ptr, len });
		in = bytes_skip(in, len);
		if (reload)
			rig_reload(rig);
	}
}

TEST(any_split_gives_the_same_state)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_BROKEN);) {
		AUTO(rig_freep) struct rig *whole = fed_whole(&t);
		AUTO(rig_freep) struct rig *split = rig_new(t.cols, t.rows);

		feed_in_parts(&t, split, t.number % 2 ? 1 : 40, false);
		expect_identical(&t, whole, split);
	}
}

TEST(saving_and_loading_at_any_byte_gives_the_same_state)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_BROKEN);) {
		AUTO(rig_freep) struct rig *whole = fed_whole(&t);
		AUTO(rig_freep) struct rig *reloaded = rig_new(t.cols, t.rows);

		feed_in_parts(&t, reloaded, t.number % 20 ? 100 : 1, true);
		expect_identical(&t, whole, reloaded);
	}
}

TEST(a_repaint_gives_the_same_state_and_asks_nothing)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_BROKEN);) {
		AUTO(rig_freep) struct rig *rig = fed_whole(&t);
		AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);

		expect(&t, rig_difference(rig, viewer));
		assert_int_equal(viewer->visible.len, viewer->stream.len);
		assert_null(memchr(viewer->stream.ptr, '\a', viewer->stream.len));
	}
}

TEST(a_viewer_that_joins_at_any_byte_follows_and_is_asked_nothing)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_SEQUENCES);) {
		AUTO(rig_freep) struct rig *rig = rig_new(t.cols, t.rows);
		size_t cut = random_below(&t.seed, (uint32_t)t.stream.len);

		rig_feed(rig, (struct bytes){ t.stream.ptr, cut });
		AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
		size_t seen = rig->visible.len;
		rig_feed(rig, bytes_skip(buf_bytes(&t.stream), cut));
		rig_feed(viewer, bytes_skip(buf_bytes(&rig->visible), seen));

		expect(&t, rig_difference(rig, viewer));
		assert_int_equal(viewer->replies.len, 0);
	}
}

TEST(no_query_can_be_pieced_together_around_what_is_withheld)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_BROKEN);) {
		AUTO(rig_freep) struct rig *rig = fed_whole(&t);
		AUTO(rig_freep) struct rig *viewer = rig_new(t.cols, t.rows);

		rig_feed(viewer, buf_bytes(&rig->visible));
		assert_int_equal(viewer->replies.len, 0);
		expect(&t, viewer->visible.len + 3 >= viewer->stream.len ? NULL : "visible");
	}
}

TEST(resizing_loses_no_text)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_TEXT);) {
		AUTO(rig_freep) struct rig *rig = fed_whole(&t);
		AUTO(freep) char *before = xstrdup(rig_transcript(rig));
		unsigned cols, rows;

		if (t.number % 2)
			rig_type(rig, "\033[H");
		for (int i = 0; i < 4; i++) {
			pick_size(&t, &cols, &rows);
			vt_resize(rig->vt, cols, rows);
			rig_reload(rig);
			expect(&t, streq(before, rig_transcript(rig)) ? NULL : "transcript");
		}
	}
}

TEST(output_after_a_resize_carries_on_where_it_was)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_TEXT);) {
		buf_puts(&t.stream, "ab");
		AUTO(rig_freep) struct rig *steady = fed_whole(&t);
		AUTO(rig_freep) struct rig *resized = fed_whole(&t);
		unsigned cols, rows;

		pick_size(&t, &cols, &rows);
		vt_resize(resized->vt, cols, rows);
		vt_resize(resized->vt, t.cols, t.rows);
		rig_type(steady, "cd");
		rig_type(resized, "cd");
		expect(&t, streq(rig_transcript(steady), rig_transcript(resized)) ? NULL
		                                                                  : "transcript");
	}
}

TEST(any_state_survives_a_resize_and_can_be_painted)
{
	for (struct trial t = { 0 }; next_trial(&t, STREAM_SEQUENCES);) {
		AUTO(rig_freep) struct rig *rig = fed_whole(&t);

		pick_size(&t, &t.cols, &t.rows);
		vt_resize(rig->vt, t.cols, t.rows);
		rig_reload(rig);
		AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
		expect(&t, rig_difference(rig, viewer));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_split_gives_the_same_state),
		cmocka_unit_test(saving_and_loading_at_any_byte_gives_the_same_state),
		cmocka_unit_test(a_repaint_gives_the_same_state_and_asks_nothing),
		cmocka_unit_test(a_viewer_that_joins_at_any_byte_follows_and_is_asked_nothing),
		cmocka_unit_test(no_query_can_be_pieced_together_around_what_is_withheld),
		cmocka_unit_test(resizing_loses_no_text),
		cmocka_unit_test(output_after_a_resize_carries_on_where_it_was),
		cmocka_unit_test(any_state_survives_a_resize_and_can_be_painted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
