/* The helpers that threads, or processes, may be in at once. */
#include "test/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"
#include "proto/lib/file.h"

enum { THREADS = 4 };

static void run_together(void *(*work)(void *), void *results[static THREADS])
{
	static int numbers[THREADS];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		assert_int_equal(pthread_create(&threads[i], NULL, work, &numbers[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], &results[i]);
}

/* In place of libc's. It lingers, so that other threads find the work half done. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t readlink(const char *path, char *out, size_t room)
{
	ssize_t len = syscall(SYS_readlinkat, AT_FDCWD, path, out, room);

	usleep(20000);
	return len;
}

static void *copy_directory(void *number UNUSED)
{
	return xstrdup(launch_directory());
}

TEST(every_thread_finds_the_programs_directory)
{
	AUTO(freep) char *own = realpath("/proc/self/exe", NULL);
	void *found[THREADS];

	*strrchr(own, '/') = 0;
	run_together(copy_directory, found);
	for (int i = 0; i < THREADS; i++) {
		assert_string_equal(found[i], own);
		free(found[i]);
	}
}

static bool is_one_writers(struct bytes text)
{
	return text.len && text.len == (size_t)*text.ptr * KIB &&
	       !memcmp(text.ptr, text.ptr + 1, text.len - 1);
}

/* Returns NULL, or what went wrong. */
static void *replace_often(void *number)
{
	uint8_t text[2 * THREADS * KIB];

	for (int round = 0; round < 100; round++) {
		AUTO(buf_free) struct buf found = { 0 };
		int mark = 1 + 2 * *(int *)number + round % 2;

		memset(text, mark, sizeof text);
		if (file_replace_unsynced("shared", (struct bytes){ text, (size_t)mark * KIB }) < 0)
			return "a write failed";
		if (file_read("shared", MIB, &found) < 0 || !is_one_writers(buf_bytes(&found)))
			return "the file was torn";
	}
	return NULL;
}

TEST(a_file_stays_whole_while_many_replace_it)
{
	void *wrong[THREADS];

	run_together(replace_often, wrong);
	for (int i = 0; i < THREADS; i++)
		assert_string_equal(wrong[i] ? wrong[i] : "", "");
}

TEST(a_draft_that_was_left_behind_is_used_up)
{
	AUTO(buf_free) struct buf found = { 0 };

	unlink("left");
	assert_int_equal(file_replace("left.new", bytes_of("cut short by a kill")), 0);
	assert_int_equal(file_replace("left", bytes_of("whole")), 0);
	assert_int_equal(file_read("left", MIB, &found), 0);
	assert_string_equal(buf_str(&found), "whole");
	assert_int_equal(access("left.new", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_thread_finds_the_programs_directory),
		cmocka_unit_test(a_file_stays_whole_while_many_replace_it),
		cmocka_unit_test(a_draft_that_was_left_behind_is_used_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
