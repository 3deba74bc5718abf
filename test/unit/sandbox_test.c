/* The worker's system call filter. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kaval/sandbox.h"
#include "test/unit/unit.h"

static bool is_confined(void)
{
	return sandbox_enter() == 0 && socket(AF_UNIX, SOCK_STREAM, 0) >= 0 &&
	       socket(AF_INET, SOCK_STREAM, 0) < 0 && errno == EACCES &&
	       socket(AF_INET6, SOCK_DGRAM, 0) < 0 && errno == EACCES &&
	       execl("/bin/false", "false", NULL) < 0 && errno == EACCES;
}

TEST(it_leaves_unix_sockets_and_takes_the_network_and_exec)
{
	pid_t pid = fork();
	int status = -1;

	if (pid == 0)
		_exit(!is_confined());
	waitpid(pid, &status, 0);
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_leaves_unix_sockets_and_takes_the_network_and_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
