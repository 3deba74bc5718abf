/* echo_rtt SAMPLES COMMAND...: run an attach command in a 120x40 PTY, type letters, and print how
 * many microseconds each took to be drawn.
 *
 * The terminal must run `stty raw -echo; cat`, and nothing else may draw the letters in KEYS. They
 * take turns, so that a redraw of the last one does not count as the next; each follows a CR, so
 * that it overwrites the last; and no common escape sequence ends in one. */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "test/bench/stopwatch.h"

static const char KEYS[] = "QVW";
enum { SETTLE_MS = 700, GAP_MS = 5, LOST_MS = 5000, WARM_UP = 10 };

/* Read until key is drawn, or for ms. Key 0 never is. */
static bool await_key(int master, char key, int ms)
{
	static char data[64 * KIB];

	for (int64_t deadline_ms = clock_now_ms() + ms;
	     fd_await(master, POLLIN, deadline_ms) == 0;) {
		ssize_t n = read(master, data, sizeof data);

		if (n <= 0)
			return false;
		if (key && memchr(data, key, (size_t)n))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	struct winsize size = { .ws_row = 40, .ws_col = 120 };
	long samples = argc > 2 ? strtol(argv[1], NULL, 10) : 0, taken = -WARM_UP;
	int master;
	pid_t child = samples < 1 ? -1 : forkpty(&master, NULL, NULL, &size);

	if (child < 0)
		return 2;
	if (child == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	await_key(master, 0, SETTLE_MS);
	for (; taken < samples; taken++) {
		char keys[] = { '\r', KEYS[(size_t)(taken + WARM_UP) % strlen(KEYS)] };
		double began = seconds_now();

		if (write(master, keys, sizeof keys) != sizeof keys ||
		    !await_key(master, keys[1], LOST_MS))
			break;
		if (taken >= 0)
			printf("%.1f\n", (seconds_now() - began) * 1e6);
		await_key(master, 0, GAP_MS);
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return taken < samples;
}
