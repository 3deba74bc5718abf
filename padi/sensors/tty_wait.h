/* tty_wait.h: whether a terminal's program is waiting for input, as /proc shows it. */
#pragma once
#include "proto/lib/process.h"

enum tty_wait {
	TTY_NOT_READ,
	/* The program waits for input or for something else, so it may print more without input.
	 * ssh and most full-screen programs wait like this. */
	TTY_WATCHED,
	TTY_BLOCKED, /* the program does nothing until there is input */
};

/* root is the terminal's root process. Blocks. */
enum tty_wait tty_wait_detect(struct process root);
/* Whether the tty holds input back until Enter, and no program is waiting for such a line. In doubt
 * it is false. Blocks. */
bool tty_wait_ignores_lines(struct process root);
