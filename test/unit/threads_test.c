/* The helpers that threads, or processes, may be in at once. */
#include "test/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proto/endpoint/launch.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_thread_finds_the_programs_directory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
