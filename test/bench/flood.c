/* flood FILE FIFO: once FIFO has a reader, copy FILE to the terminal as cat would, and report the
 * seconds to FIFO. The clock stops on the answer to a cursor query, so all has been parsed by then.
 * It then stays, so that the terminal's end is not measured. */
#include <fcntl.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "test/bench/stopwatch.h"

enum { WRITE_BYTES = 128 * KIB };

int main(int argc, char **argv)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct termios tty;
	char c = 0;

	if (argc != 3 || file_read(argv[1], SIZE_MAX / 2, &text) < 0 ||
	    tcgetattr(STDIN_FILENO, &tty) < 0)
		return 2;
	tty.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	tcsetattr(STDIN_FILENO, TCSANOW, &tty);
	int report = open(argv[2], O_WRONLY);

	double began = seconds_now();
	for (size_t at = 0; at < text.len; at += WRITE_BYTES)
		fd_write_all(STDOUT_FILENO,
		             (struct bytes){ text.ptr + at, MIN(WRITE_BYTES, text.len - at) });
	fd_write_all(STDOUT_FILENO, bytes_of("\33[6n"));
	while (c != 'R')
		if (read(STDIN_FILENO, &c, 1) != 1)
			return 1;
	dprintf(report, "%f\n", seconds_now() - began);
	close(report);
	return read(STDIN_FILENO, &c, 1) < 0;
}
