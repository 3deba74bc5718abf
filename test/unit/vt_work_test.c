/* The budget of work, and the short ways by which costly sequences give what the long ones would.
 */
#include "test/unit/unit.h"

#include "kaval/vt/terminal.h"
#include "test/support/vt_rig.h"
#include "test/support/vt_stream.h"

enum { TRIALS = 2000 };

/* Two rigs in the same random state, which often has margins, insertion or no wrapping. */
static void start_alike(uint64_t *seed, struct rig **a, struct rig **b)
{
	static const char *const modes[] = { "", "", "\033[4h", "\033[?7l", "\033[44m" };
	unsigned cols = 2 + random_below(seed, 11), rows = 1 + random_below(seed, 8);
	AUTO(buf_free) struct buf start = { 0 };

	stream_random(seed, STREAM_SEQUENCES, 40, &start);
	if (random_below(seed, 2))
		buf_printf(&start, "\033[?69h\033[%u;%us", random_below(seed, cols),
		           random_below(seed, cols));
	if (random_below(seed, 2))
		buf_printf(&start, "\033[%u;%ur", random_below(seed, rows),
		           random_below(seed, rows));
	buf_printf(&start, "\033(B\017.%s\033[%u;%uH", modes[random_below(seed, COUNT(modes))],
	           random_below(seed, rows + 2), random_below(seed, cols + 2));
	rig_feed(*a = rig_new(cols, rows), buf_bytes(&start));
	rig_feed(*b = rig_new(cols, rows), buf_bytes(&start));
}

static void expect_alike(unsigned trial, struct rig *a, struct rig *b)
{
	const char *difference = rig_difference(a, b);

	if (difference || !bytes_equal(buf_bytes(&a->history), buf_bytes(&b->history)))
		fail_msg("trial %u: %s differs", trial,
		         difference ? difference : "a row of history");
}

static void repeat(struct rig *rig, const char *text, unsigned times)
{
	while (times--)
		rig_type(rig, text);
}

TEST(a_repeat_is_the_same_as_printing_that_many)
{
	static const char *const clusters[] = { "x", "é", "日" };

	for (unsigned trial = 0; trial < 3 * TRIALS; trial++) {
		AUTO(rig_freep) struct rig *fast, *plain;
		uint64_t seed = trial;

		start_alike(&seed, &fast, &plain);
		const char *cluster = clusters[random_below(&seed, COUNT(clusters))];
		unsigned n = 1 + random_below(&seed, trial % 2 ? 20 : 300);
		AUTO(freep) char *sequence = xasprintf("%s\033[%ub.", cluster, n);

		rig_type(fast, sequence);
		repeat(plain, cluster, 1 + n);
		rig_type(plain, ".");
		expect_alike(trial, fast, plain);
	}
}

TEST(moving_many_rows_is_the_same_as_moving_one_that_often)
{
	for (unsigned trial = 0; trial < TRIALS; trial++) {
		AUTO(rig_freep) struct rig *fast, *plain;
		uint64_t seed = trial;

		start_alike(&seed, &fast, &plain);
		unsigned n = 1 + random_below(&seed, fast->vt->s.bottom + 1U - fast->vt->s.top);
		AUTO(freep) char *many = xasprintf("\033[%u%c", n, "STLM"[trial % 4]);
		AUTO(freep) char *one = xasprintf("\033[%c", "STLM"[trial % 4]);

		rig_type(fast, many);
		repeat(plain, one, n);
		expect_alike(trial, fast, plain);
	}
}

TEST(a_list_of_screen_modes_is_the_same_as_each_in_turn)
{
	static const unsigned modes[] = { 6, 47, 1047, 1048, 1049, 1049 };

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		AUTO(rig_freep) struct rig *fast, *plain;
		AUTO(buf_free) struct buf list = { 0 }, each = { 0 };
		uint64_t seed = trial;

		start_alike(&seed, &fast, &plain);
		for (int i = 0; i < 4; i++) {
			unsigned mode = modes[random_below(&seed, COUNT(modes))];

			buf_printf(&list, "%s%u%s", i ? ";" : "\033[?", mode, i == 3 ? "h" : "");
			buf_printf(&each, "\033[?%uh", mode);
		}
		rig_feed(fast, buf_bytes(&list));
		rig_feed(plain, buf_bytes(&each));
		expect_alike(trial, fast, plain);
	}
}

TEST(any_budget_makes_progress_and_gives_the_same_state)
{
	for (unsigned trial = 0; trial < TRIALS; trial++) {
		AUTO(rig_freep) struct rig *whole, *limited;
		AUTO(buf_free) struct buf output = { 0 };
		uint64_t seed = trial;

		start_alike(&seed, &whole, &limited);
		stream_random(&seed, STREAM_BROKEN, 100, &output);
		rig_feed(whole, buf_bytes(&output));
		for (struct bytes in = buf_bytes(&output); in.len;) {
			size_t taken = rig_feed_some(limited, in, 1 + random_below(&seed, 200));

			assert_true(taken > 0);
			in = bytes_skip(in, taken);
		}
		assert_true(bytes_equal(rig_image(whole), rig_image(limited)));
		assert_true(bytes_equal(buf_bytes(&whole->visible), buf_bytes(&limited->visible)));
		assert_true(bytes_equal(buf_bytes(&whole->replies), buf_bytes(&limited->replies)));
		expect_alike(trial, whole, limited);
	}
}

TEST(one_pass_over_a_screen_larger_than_the_budget_ends_the_call)
{
	static const char *const pieces[] = {
		"\n",     "\033D", "\033[S",      "\033[T",  "\033[1;2H\033[L", "\033[2J",
		"\033#8", "\033c", "\033[?1049h", "\033[ @", "\033['}",         "x\033[65535b",
	};

	for (size_t i = 0; i < COUNT(pieces); i++) {
		AUTO(rig_freep) struct rig *rig = rig_new(200, 100);
		AUTO(buf_free) struct buf output = { 0 };

		rig_type(rig, "\033[?69h\033[2;199s\033[100;2H");
		for (int n = 0; n < 100; n++)
			buf_puts(&output, pieces[i]);
		assert_in_range(rig_feed_some(rig, buf_bytes(&output), 10000), 1,
		                strlen(pieces[i]));
	}
}

TEST(a_repaint_is_not_much_larger_for_a_long_link_on_every_other_cell)
{
	AUTO(rig_freep) struct rig *rig = rig_new(200, 200);
	AUTO(buf_free) struct buf output = { 0 }, paint = { 0 };

	buf_printf(&output, "\033]8;;%02500d\ax\033[39999b\033]8;;\a", 0);
	for (int x = 1; x < 200; x += 2)
		buf_printf(&output, "\033[1;%dH\033['}", x);
	rig_feed(rig, buf_bytes(&output));
	vt_paint(rig->vt, bytes_of(""), &paint);
	assert_in_range(paint.len, 8 * MIB, 9 * MIB);
	AUTO(rig_freep) struct rig *viewer = rig_repainted(rig);
	assert_string_equal(rig_screen(viewer), rig_screen(rig));
}

TEST(a_resize_keeps_every_link_when_more_pass_through_than_the_table_holds)
{
	AUTO(rig_freep) struct rig *rig = rig_new(50, 80);
	struct row_reader row;
	struct row_span span;
	int count = 0;

	for (int i = 0; i < 9000; i++) {
		AUTO(freep) char *text = xasprintf("\033]8;;%d\ax", i);

		rig_type(rig, text);
	}
	vt_resize(rig->vt, 10, 1);
	for (struct bytes rows = buf_bytes(&rig->history); row_open(&rows, &row);) {
		while (row_read(&row, 1, &span)) {
			AUTO(freep) char *link = xasprintf(";%d", count++);

			assert_true(bytes_equal(span.link, bytes_of(link)));
		}
	}
	assert_int_equal(count, 8990);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_repeat_is_the_same_as_printing_that_many),
		cmocka_unit_test(moving_many_rows_is_the_same_as_moving_one_that_often),
		cmocka_unit_test(a_list_of_screen_modes_is_the_same_as_each_in_turn),
		cmocka_unit_test(any_budget_makes_progress_and_gives_the_same_state),
		cmocka_unit_test(one_pass_over_a_screen_larger_than_the_budget_ends_the_call),
		cmocka_unit_test(a_repaint_is_not_much_larger_for_a_long_link_on_every_other_cell),
		cmocka_unit_test(
		        a_resize_keeps_every_link_when_more_pass_through_than_the_table_holds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
