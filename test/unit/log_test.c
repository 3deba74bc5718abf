/* The log joined to a store or a saved screen: all that was printed comes back once, in order. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kaval/backlog.h"
#include "kaval/ring.h"
#include "padi/base/state_root.h"
#include "padi/log/output.h"
#include "proto/lib/disk_space.h"
#include "test/support/logged_terminal.h"
#include "test/unit/unit.h"

enum { SMALL_BUDGET = 3 * MIB / 2 }; /* the longest line still fits */

static void assert_is_complete(const struct logged_terminal *t, struct log_source source)
{
	assert_int_equal(logged_check_output(t, &source).count, 0);
	assert_int_equal(logged_check_history(t, &source).count, 0);
	log_source_free(&source);
}

static void print_mixed_line(struct logged_terminal *t, uint64_t *seed)
{
	static const char *const WORDS[] = {
		"a", "word", "two words", "日本語", "e\u0301", "🙂"
	};
	AUTO(buf_free) struct buf line = { 0 };

	for (uint32_t n = random_below(seed, random_below(seed, 4) ? 6 : 90); n; n--)
		buf_puts(&line, WORDS[random_below(seed, COUNT(WORDS))]);
	logged_print_line(t, buf_bytes(&line),
	                  random_below(seed, 2) ? 31 + random_below(seed, 7) : 0);
}

static void print_something(struct logged_terminal *t, uint64_t *seed)
{
	uint32_t kind = random_below(seed, 40);

	if (kind == 0)
		logged_print_split_line(t, MIB + random_below(seed, 3 * MIB / 2));
	else if (kind < 5)
		logged_print_lines(t, 1, 1 + random_below(seed, 200 * KIB));
	else if (kind < 10)
		logged_print_lines(t, random_below(seed, 14000), 0);
	else if (kind < 20)
		logged_print_lines(t, random_below(seed, 600), 1 + random_below(seed, 400));
	else
		for (uint32_t n = random_below(seed, 200); n; n--)
			print_mixed_line(t, seed);
}

/* The first position that the log has, or else limit. Only the budget takes any away. */
static uint64_t first_logged(const struct logged_terminal *t, enum log_stream stream,
                             uint64_t limit)
{
	AUTO(log_reader_free) struct log_reader reader = { t->log, .stream = stream };

	if (t->budget.per_terminal > SMALL_BUDGET)
		return 0;
	return log_reader_at_or_after(&reader, 0) ? MIN(reader.frame.head.start, limit) : limit;
}

static void read_some_output(const struct logged_terminal *t, const struct log_source *source,
                             uint64_t *seed)
{
	AUTO(output_piece_free) struct output_piece piece = { 0 };
	uint64_t from = random_below(seed, (uint32_t)t->output.len + 1);
	uint64_t recent = source->store ? store_oldest_offset(source->store->store)
	                                : t->output.len - source->saved.output.len;

	assert_int_equal(output_read(source, from, 1 + random_below(seed, 300 * KIB), &piece), 0);
	assert_int_equal(piece.end, t->output.len);
	assert_int_equal(piece.offset, MAX(from, first_logged(t, LOG_OUTPUT, recent)));
	assert_true(piece.data.len || piece.offset > from || from == piece.end);
	assert_true(!piece.data.len ||
	            !memcmp(piece.data.ptr, t->output.ptr + piece.offset, piece.data.len));
}

static void read_some_lines(const struct logged_terminal *t, struct history *h, uint64_t *seed)
{
	const struct store_copy *got = &h->copy;
	uint64_t line = random_below(seed, (uint32_t)logged_line_count(t) + 2);
	uint64_t count = 1 + random_below(seed, random_below(seed, 2) ? 5 : 5000);
	size_t max_bytes = 1 + random_below(seed, 300 * KIB);

	assert_int_equal(history_read_from(h, line, line + count, max_bytes), 0);
	/* The note of a clear goes with the oldest segment. Erased lines then count as lost. */
	uint64_t cleared = t->budget.per_terminal > SMALL_BUDGET ? t->cleared : got->bounds.cleared;
	uint64_t oldest = MAX(cleared, first_logged(t, LOG_LINES, got->bounds.oldest));
	uint64_t first = MAX(line, oldest), end = MIN(line + count, got->bounds.screen);

	logged_check_lines(t, h);
	assert_int_equal(h->lost, MAX(line, cleared) < MIN(oldest, line + count));
	assert_int_equal(got->first_line < got->end_line, first < end);
	if (first < end) {
		assert_int_equal(got->first_line, first);
		assert_in_range(got->end_line, first + 1, end);
	}

	assert_int_equal(history_read_before(h, line, count, HISTORY_BYTES_MAX, CROSS_GAPS), 0);
	logged_check_lines(t, h);
	end = MIN(line, got->bounds.screen);
	first = MAX(end - MIN(end, count), cleared);
	assert_int_equal(h->lost, first < MIN(oldest, end));
	assert_int_equal(got->end_line, end);
	assert_int_equal(got->first_line, MIN(MAX(first, oldest), end));
}

static void read_some(const struct logged_terminal *t, struct log_source source, uint64_t *seed)
{
	struct history h = { .source = &source };

	for (int i = 0; i < 3; i++) {
		read_some_output(t, &source, seed);
		read_some_lines(t, &h, seed);
	}
	history_free(&h);
	log_source_free(&source);
}

static void sleep_and_wake(struct logged_terminal *t, uint64_t *seed)
{
	logged_publish_and_copy(t, COPY_AT_REST);
	logged_print_lines(t, 1 + random_below(seed, 3000), 0);
	logged_save(t);
	read_some(t, logged_saved_source(t), seed);
	logged_wake(t, 20 + random_below(seed, 180), 1 + random_below(seed, 60));
}

static void do_something(struct logged_terminal *t, uint64_t *seed)
{
	struct emulator *e = &t->bare.emulator;
	uint32_t kind = random_below(seed, 40);

	if (kind == 0) {
		logged_clear(t);
	} else if (kind < 3) {
		sleep_and_wake(t, seed);
	} else if (kind < 5) {
		log_reload(t->log);
	} else if (kind < 7) {
		while (emulator_compact(e, true))
			continue;
		ring_trim(t->bare.store, random_below(seed, 64 * KIB));
	} else if (kind < 10) {
		bare_terminal_crash(&t->bare);
	} else if (kind < 14) {
		emulator_resize(e, 20 + random_below(seed, 180),
		                1 + random_below(seed, kind == 10 ? SCREEN_ROWS_MAX : 60));
	} else if (kind < 19) {
		logged_copy(t, random_below(seed, COPY_AT_REST + 1));
	} else if (kind < 24) {
		read_some(t, logged_live_source(t), seed);
	} else {
		print_something(t, seed);
	}
	/* padi hears of a large backlog long before it reaches its bound. */
	if (scrollback_keeps_more_than(&e->history, (size_t)4 * MIB))
		logged_copy(t, COPY_FULL_FRAMES);
}

/* KOLU_TEST_ROUNDS runs more of them. */
static uint64_t rounds(void)
{
	const char *text = getenv("KOLU_TEST_ROUNDS");

	return text ? strtoull(text, NULL, 10) : 2;
}

TEST(whatever_happens_every_byte_and_line_comes_back)
{
	for (uint64_t round = 0; round < rounds(); round++) {
		AUTO(logged_close) struct logged_terminal t;
		uint64_t seed = round;

		logged_open(&t, 80, 24);
		for (int step = 0; step < 120; step++)
			do_something(&t, &seed);
		assert_is_complete(&t, logged_live_source(&t));
		logged_copy(&t, COPY_AT_REST);
		logged_save(&t);
		assert_is_complete(&t, logged_saved_source(&t));
	}
}

TEST(under_a_small_budget_only_the_oldest_is_missing_and_is_reported)
{
	AUTO(freep) char *folder = segment_folder("");

	for (uint64_t round = 0; round < rounds(); round++) {
		AUTO(logged_close) struct logged_terminal t;
		uint64_t seed = 1000 + round;

		logged_open(&t, 80, 24);
		t.budget.per_terminal = SMALL_BUDGET;
		for (int step = 0; step < 120; step++) {
			do_something(&t, &seed);
			assert_in_range(disk_space_used(folder), 0, SMALL_BUDGET);
		}
		AUTO(log_source_free) struct log_source source = logged_live_source(&t);

		assert_in_range(logged_check_output(&t, &source).gaps, 0, 1);
		assert_in_range(logged_check_history(&t, &source).gaps, 0, 1);
	}
}

/* As a kaval worker, print the model's output from where the last one was killed. */
static pid_t start_worker(struct logged_terminal *t, struct log_state logged)
{
	struct store *store = t->bare.store;
	pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid)
		return pid;
	backlog_set(store, KEEP_OUTPUT | KEEP_LINES, logged.end[LOG_OUTPUT], logged.end[LOG_LINES]);
	bare_terminal_crash(&t->bare);
	for (int i = 0; i < 40; i++) { /* too little to reach the backlog's bound */
		struct bytes rest = bytes_skip(buf_bytes(&t->output), store->ring.head);

		rest.len = MIN(rest.len, 50 * KIB);
		bare_terminal_print(&t->bare, rest);
		emulator_force_publish(&t->bare.emulator);
		if (i % 4 == 0)
			emulator_compact(&t->bare.emulator, true);
		if (i % 4 == 1)
			ring_trim(store, KIB);
	}
	_exit(0);
}

TEST(nothing_is_lost_while_workers_write_and_are_killed_at_any_moment)
{
	AUTO(logged_close) struct logged_terminal t;
	uint64_t seed = 1;

	logged_open(&t, 80, 24);
	while (t.output.len < rounds() * 4 * MIB) {
		logged_print_lines(&t, 9000, 0);
		logged_print_lines(&t, 20, 1 + random_below(&seed, 30000));
	}
	bare_terminal_close(&t.bare);
	bare_terminal_open(&t.bare, 80, 24);
	AUTO(log_source_free) struct log_source source = logged_live_source(&t);
	AUTO(history_free) struct history h = { .source = &source };
	AUTO(output_piece_free) struct output_piece piece = { 0 };
	struct log_copy how = { t.budget, .amount = COPY_ALL };
	struct log_state logged = { 0 };

	while (t.bare.store->ring.head < t.output.len) {
		pid_t worker = start_worker(&t, logged);

		usleep(random_below(&seed, 4000));
		/* The oldest in the store is what the worker is about to drop. */
		uint64_t offset = store_oldest_offset(t.bare.store), line = h.copy.bounds.oldest;

		assert_int_equal(output_read(&source, offset, 100 * KIB, &piece), 0);
		assert_int_equal(piece.offset, offset);
		assert_true(bytes_equal(buf_bytes(&piece.data),
		                        (struct bytes){ t.output.ptr + offset, piece.data.len }));
		assert_int_equal(history_read_from(&h, line, h.copy.bounds.settled, 100 * KIB), 0);
		assert_false(h.lost);
		logged_check_lines(&t, &h);
		assert_int_equal(log_copy_store(t.log, t.bare.store, &how), 0);
		log_read_state(t.log, &logged);
		kill(worker, SIGKILL);
		waitpid(worker, NULL, 0);
	}
	bare_terminal_crash(&t.bare);
	assert_is_complete(&t, logged_live_source(&t));
}

TEST(a_flood_of_wrapped_lines_is_logged_as_it_comes)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	logged_print_lines(&t, 150, 20000);
	uint64_t logged = logged_publish_and_copy(&t, COPY_FULL_FRAMES).end[LOG_LINES];

	assert_in_range(t.bare.store->numbers.settled - logged, 0, FRAME_BYTES / 20000);
}

TEST(past_its_bound_a_backlog_loses_its_oldest_part_and_no_line_comes_back_cut)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 200, 24);
	logged_print_lines(&t, 50, 30000);
	struct log_state before = logged_publish_and_copy(&t, COPY_ALL);

	logged_print_lines(&t, 640, 30000);
	for (int copies = 0; copies < 2; copies++) {
		AUTO(log_source_free) struct log_source source = logged_live_source(&t);
		struct missing output = logged_check_output(&t, &source);
		struct missing lines = logged_check_history(&t, &source);

		assert_int_equal(output.gaps, 1);
		assert_int_equal(output.count, t.output.len - before.end[LOG_OUTPUT] -
		                                       STORE_RING_SIZE - STORE_OVERFLOW_SIZE);
		assert_int_equal(lines.gaps, 1);
		assert_in_range(lines.count, 1, 130);
		logged_copy(&t, COPY_ALL);
		scrollback_drop_old(&t.bare.emulator.history);
	}
}

TEST(a_wake_that_splits_a_line_again_moves_no_line_number)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 200, 24);
	logged_print_lines(&t, STORE_HISTORY_LINES, 0);
	logged_print_split_line(&t, 3 * MIB / 2);
	logged_copy(&t, COPY_AT_REST);
	logged_save(&t);
	logged_wake(&t, 10, 24); /* shorter rows take more room */
	assert_is_complete(&t, logged_live_source(&t));
}

TEST(the_first_line_after_a_wake_is_whole_when_its_first_block_has_gone)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	logged_print_lines(&t, 50, 0);
	emulator_seed(t.bare.store,
	              &(struct emulator_seed){ bytes_of("from before a gap\r\n"), bytes_of(""),
	                                       t.output.len, 50, .follows_gap = true });
	bare_terminal_crash(&t.bare);
	logged_print_lines(&t, 1, 100 * KIB);
	logged_print_lines(&t, STORE_HISTORY_LINES + 100, 0);
	logged_publish_and_copy(&t, COPY_ALL);
	scrollback_drop_old(&t.bare.emulator.history);
	t.bare.emulator.changed = true;
	AUTO(log_source_free) struct log_source source = logged_live_source(&t);

	assert_int_equal(logged_check_history(&t, &source).count, 50);
}

TEST(a_saved_screen_gives_the_log_what_it_lacks_once)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	logged_print_lines(&t, 2000, 0);
	logged_publish_and_copy(&t, COPY_ALL);
	logged_print_lines(&t, 5000, 0);
	logged_save(&t);
	AUTO(log_source_free) struct log_source source = logged_saved_source(&t);

	for (int copies = 0; copies < 2; copies++) {
		struct log_state after;

		assert_int_equal(log_copy_saved(t.log, &source.saved, false, &t.budget), 0);
		log_reload(t.log);
		log_read_state(t.log, &after);
		assert_int_equal(after.end[LOG_OUTPUT], t.output.len);
		assert_int_equal(after.end[LOG_LINES], 7000 - 23 - STORE_UNSETTLED_LINES);
		assert_is_complete(&t, logged_saved_source(&t));
	}
}

TEST(a_saved_screen_that_the_log_has_passed_is_not_shown)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	logged_print_lines(&t, 100, 0);
	logged_save(&t);
	logged_print_lines(&t, 3000, 0);
	logged_publish_and_copy(&t, COPY_ALL);
	AUTO(log_source_free) struct log_source source = logged_saved_source(&t);

	assert_true(source.is_cut && source.is_blank);
	assert_int_equal(logged_check_output(&t, &source).gaps, 1);
	assert_int_equal(logged_check_history(&t, &source).gaps, 1);
}

TEST(lines_that_an_older_build_has_numbered_anew_replace_those_in_the_log)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	logged_print_lines(&t, 5000, 10);
	logged_publish_and_copy(&t, COPY_AT_REST);
	bare_terminal_close(&t.bare);
	bare_terminal_open(&t.bare, 80, 24);
	emulator_seed(t.bare.store, &(struct emulator_seed){ bytes_of(""), bytes_of(""),
	                                                     .offset = t.output.len });
	bare_terminal_crash(&t.bare);
	t.text.len = t.line_ends.len = 0;

	backlog_set(t.bare.store, KEEP_OUTPUT | KEEP_LINES, 0, 0); /* before padi's first copy */
	logged_print_lines(&t, 3000, 0);
	logged_publish_and_copy(&t, COPY_AT_REST);
	logged_save(&t);
	assert_is_complete(&t, logged_saved_source(&t));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flood_of_wrapped_lines_is_logged_as_it_comes),
		cmocka_unit_test(
		        past_its_bound_a_backlog_loses_its_oldest_part_and_no_line_comes_back_cut),
		cmocka_unit_test(a_wake_that_splits_a_line_again_moves_no_line_number),
		cmocka_unit_test(
		        the_first_line_after_a_wake_is_whole_when_its_first_block_has_gone),
		cmocka_unit_test(a_saved_screen_gives_the_log_what_it_lacks_once),
		cmocka_unit_test(a_saved_screen_that_the_log_has_passed_is_not_shown),
		cmocka_unit_test(
		        lines_that_an_older_build_has_numbered_anew_replace_those_in_the_log),
		cmocka_unit_test(nothing_is_lost_while_workers_write_and_are_killed_at_any_moment),
		cmocka_unit_test(whatever_happens_every_byte_and_line_comes_back),
		cmocka_unit_test(under_a_small_budget_only_the_oldest_is_missing_and_is_reported),
	};

	return cmocka_run_group_tests(tests, log_root_make, log_root_remove);
}
