/* The log's files: what damage costs, and what the budget drops. */
#include <stdio.h>
#include <unistd.h>

#include "padi/log/output.h"
#include "proto/lib/disk_space.h"
#include "proto/lib/file.h"
#include "test/support/logged_terminal.h"
#include "test/unit/unit.h"

enum { FRAMES = 3 };

/* A stream with one small segment. */
struct sample {
	struct logged_terminal t;
	char *path;
	struct buf file;
	struct frame_place frames[FRAMES];
};

static void print_and_copy(struct logged_terminal *t, size_t count, size_t len)
{
	logged_print_lines(t, count, len);
	logged_publish_and_copy(t, COPY_AT_REST);
}

static void sample_make(struct sample *s, enum log_stream stream)
{
	AUTO(segment_close) struct segment_file index = { 0 };

	*s = (struct sample){ 0 };
	logged_open(&s->t, 20, 2);
	/* Blank lines keep the frames small, and the lines in them settled. */
	for (size_t i = 0; stream == LOG_LINES && i <= STORE_UNSETTLED_LINES; i++)
		logged_print_line(&s->t, bytes_of(i < 15 ? "early" : ""), 0);
	for (size_t i = 0; i < FRAMES; i++)
		print_and_copy(&s->t, 5, 0);
	logged_save(&s->t);
	s->path = segment_path(log_id(s->t.log), stream, 0);
	assert_int_equal(file_read(s->path, MIB, &s->file), 0);
	segment_open(&index, log_id(s->t.log), stream, &(struct segment){ .size = s->file.len });
	assert_int_equal(index.count, FRAMES);
	memcpy(s->frames, index.frames, sizeof s->frames);
}

static void sample_free(struct sample *s)
{
	logged_close(&s->t);
	free(s->path);
	buf_free(&s->file);
}

/* Write the first len bytes to the file, and restart padi. */
static void sample_write(const struct sample *s, size_t len)
{
	FILE *file = fopen(s->path, "r+");

	assert_non_null(file);
	assert_int_equal(fwrite(s->file.ptr, 1, len, file), len);
	assert_int_equal(fclose(file), 0);
	assert_int_equal(truncate(s->path, (off_t)len), 0);
	log_reload(s->t.log);
}

static const struct frame_head *frame_at(const struct sample *s, size_t at)
{
	size_t i = FRAMES - 1;

	while (s->frames[i].at > at)
		i--;
	return &s->frames[i].head;
}

static uint64_t count_missing(const struct logged_terminal *t, enum log_stream stream)
{
	AUTO(log_source_free) struct log_source source = logged_saved_source(t);

	if (stream == LOG_LINES)
		return logged_check_history(t, &source).count;
	return logged_check_output(t, &source).count - (source.is_cut ? SOURCE_CUT_OFFSETS : 0);
}

TEST(a_tail_torn_at_any_length_costs_only_its_frames_and_the_next_copy_mends_it)
{
	for (enum log_stream stream = 0; stream < LOG_STREAMS; stream++) {
		AUTO(sample_free) struct sample s;

		sample_make(&s, stream);
		for (size_t len = 0; len < s.file.len; len++) {
			sample_write(&s, len);
			assert_int_equal(count_missing(&s.t, stream),
			                 s.frames[FRAMES - 1].head.end - frame_at(&s, len)->start);
			logged_copy(&s.t, COPY_AT_REST);
			log_reload(s.t.log);
			assert_int_equal(count_missing(&s.t, stream), 0);
		}
	}
}

TEST(a_flipped_bit_costs_at_most_its_frame)
{
	for (enum log_stream stream = 0; stream < LOG_STREAMS; stream++) {
		AUTO(sample_free) struct sample s;

		sample_make(&s, stream);
		for (size_t at = 0; at < s.file.len; at++) {
			const struct frame_head *head = frame_at(&s, at);

			s.file.ptr[at] ^= 1 << at % 8;
			sample_write(&s, s.file.len);
			s.file.ptr[at] ^= 1 << at % 8;
			uint64_t missing = count_missing(&s.t, stream);

			if (missing) /* zstd ignores a few bits */
				assert_int_equal(missing, head->end - head->start);
		}
	}
}

TEST(erased_lines_leave_the_disk_and_are_not_called_lost)
{
	AUTO(logged_close) struct logged_terminal t;

	logged_open(&t, 80, 24);
	print_and_copy(&t, 3000, 0);
	logged_clear(&t);
	print_and_copy(&t, 3000, 0);
	logged_save(&t);
	log_reload(t.log);
	AUTO(log_reader_free) struct log_reader reader = { t.log, .stream = LOG_LINES };

	assert_int_equal(log_reader_at_or_after(&reader, 0), 1);
	assert_int_equal(reader.frame.head.start, t.cleared);
	assert_int_equal(count_missing(&t, LOG_LINES), 0);
}

static uint64_t used_by_all(void)
{
	AUTO(freep) char *folder = segment_folder("");

	return disk_space_used(folder);
}

static void open_with_budget(struct logged_terminal *t, int64_t per_terminal, int64_t total)
{
	logged_open(t, 120, 24);
	t->budget = (struct log_budget){ per_terminal, total, false };
}

static void flood(struct logged_terminal *t, size_t bytes)
{
	for (size_t start = t->output.len; t->output.len < start + bytes;) {
		print_and_copy(t, 4000, 14);
		assert_in_range(used_by_all(), 0, t->budget.total);
	}
}

TEST(a_flood_takes_the_oldest_output_first_and_leaves_others_their_recent_lines)
{
	AUTO(logged_close) struct logged_terminal quiet, busy;

	open_with_budget(&quiet, (int64_t)2 * MIB, (int64_t)2 * MIB);
	open_with_budget(&busy, (int64_t)2 * MIB, (int64_t)2 * MIB);
	print_and_copy(&quiet, 5000, 14);
	logged_save(&quiet);
	flood(&busy, 300 * KIB);
	assert_int_equal(count_missing(&quiet, LOG_OUTPUT), 0);
	flood(&busy, (size_t)2 * MIB);
	logged_save(&busy);
	assert_int_equal(count_missing(&quiet, LOG_OUTPUT), quiet.output.len);
	assert_int_equal(count_missing(&quiet, LOG_LINES), 0);
	assert_in_range(count_missing(&busy, LOG_OUTPUT), 1, busy.output.len - 800 * KIB);
	assert_in_range(used_by_all(), 3 * MIB / 2, 2 * MIB);
}

TEST(logs_that_are_dropped_whole_leave_nothing_behind)
{
	struct logged_terminal old[20];
	AUTO(logged_close) struct logged_terminal busy;

	for (size_t i = 0; i < COUNT(old); i++) {
		open_with_budget(&old[i], MIB, MIB);
		print_and_copy(&old[i], 1, 0);
	}
	open_with_budget(&busy, MIB, MIB);
	flood(&busy, MIB);
	for (size_t i = 0; i < COUNT(old); i++) {
		AUTO(freep) char *folder = segment_folder(log_id(old[i].log));

		assert_int_equal(access(folder, F_OK), -1);
		logged_close(&old[i]);
	}
}

TEST(a_torn_tail_counts_against_the_budget)
{
	AUTO(logged_close) struct logged_terminal torn, busy;

	open_with_budget(&torn, MIB, MIB);
	print_and_copy(&torn, 3000, 14);
	AUTO(freep) char *path = segment_path(log_id(torn.log), LOG_LINES, 0);
	FILE *file = fopen(path, "a");

	assert_non_null(file);
	fprintf(file, "%200000d", 0);
	fclose(file);
	log_reload(torn.log);
	open_with_budget(&busy, MIB, MIB);
	flood(&busy, MIB);
}

TEST(a_line_that_is_larger_than_the_budget_becomes_a_gap)
{
	AUTO(logged_close) struct logged_terminal t;

	open_with_budget(&t, 512 * KIB, 512 * KIB);
	logged_print_lines(&t, 1, 900 * KIB);
	print_and_copy(&t, STORE_UNSETTLED_LINES + 23, 0);
	assert_in_range(used_by_all(), 0, t.budget.total);
	print_and_copy(&t, 20000, 0);
	logged_save(&t);
	/* The lines that shared its frame go with it. */
	assert_in_range(count_missing(&t, LOG_LINES), 1, 10000);
}

TEST(a_reader_that_the_budget_overtakes_goes_on_from_the_oldest_that_is_left)
{
	AUTO(logged_close) struct logged_terminal t;

	open_with_budget(&t, MIB, MIB);
	flood(&t, 300 * KIB);
	AUTO(log_source_free) struct log_source source = logged_live_source(&t);
	AUTO(history_free)
	struct history slow = { .source = &source }, fresh = { .source = &source };

	assert_int_equal(history_read_before(&slow, 1, 1, 1, STOP_AT_GAP), 0);
	flood(&t, MIB);
	assert_int_equal(history_read_from(&slow, 10000, UINT64_MAX, 1), 0);
	assert_int_equal(history_read_from(&fresh, 10000, UINT64_MAX, 1), 0);
	assert_true(slow.lost);
	assert_true(fresh.copy.first_line < fresh.copy.bounds.oldest);
	assert_int_equal(slow.copy.first_line, fresh.copy.first_line);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
		        a_tail_torn_at_any_length_costs_only_its_frames_and_the_next_copy_mends_it),
		cmocka_unit_test(a_flipped_bit_costs_at_most_its_frame),
		cmocka_unit_test(erased_lines_leave_the_disk_and_are_not_called_lost),
		cmocka_unit_test(
		        a_flood_takes_the_oldest_output_first_and_leaves_others_their_recent_lines),
		cmocka_unit_test(logs_that_are_dropped_whole_leave_nothing_behind),
		cmocka_unit_test(a_torn_tail_counts_against_the_budget),
		cmocka_unit_test(a_line_that_is_larger_than_the_budget_becomes_a_gap),
		cmocka_unit_test(
		        a_reader_that_the_budget_overtakes_goes_on_from_the_oldest_that_is_left),
	};

	return cmocka_run_group_tests(tests, log_root_make, log_root_remove);
}
