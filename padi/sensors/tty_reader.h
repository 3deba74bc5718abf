/* sensors/tty_reader.h: whether a terminal's program is waiting for input, as /proc shows it. */
#pragma once
#include "proto/lib/process.h"

enum tty_reader {
	TTY_NOT_READ,
	/* Input is one of the things that it waits for, so it may print more without any. This is
	 * how ssh waits, and most full-screen programs. */
	TTY_WATCHED,
	TTY_BLOCKED, /* it does nothing more until there is input */
};

/* root is the terminal's root process. It can block. */
enum tty_reader tty_reader_observe(struct process root);
