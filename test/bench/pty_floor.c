/* pty_floor COMMAND...: the least that any terminal host can do. Run a command in a 120x40 PTY and
 * discard its output, but for answering a cursor query that ends it. */
#include <pty.h>
#include <unistd.h>

#include "proto/lib/fd.h"

int main(int argc, char **argv)
{
	static uint8_t data[64 * KIB];
	struct winsize size = { .ws_row = 40, .ws_col = 120 };
	uint32_t last_four = 0;
	int master;
	pid_t child = argc < 2 ? -1 : forkpty(&master, NULL, NULL, &size);

	if (child < 0)
		return 2;
	if (child == 0) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	for (ssize_t n; (n = read(master, data, sizeof data)) > 0;) {
		for (ssize_t i = MAX(n - 4, 0); i < n; i++)
			last_four = last_four << 8 | data[i];
		if (last_four == ('\33' << 24 | '[' << 16 | '6' << 8 | 'n'))
			fd_write_all(master, bytes_of("\33[1;1R"));
	}
	return 0;
}
