/* bare_terminal.h: a screen store and its writer, with no PTY and no event loop. */
#pragma once
#include "kaval/emulator.h"

struct bare_terminal {
	int fd;
	struct store *store;
	struct emulator emulator;
};

void bare_terminal_open(struct bare_terminal *t, unsigned cols, unsigned rows);
void bare_terminal_close(struct bare_terminal *t);

/* Put output into the ring, and parse it. */
void bare_terminal_print(struct bare_terminal *t, struct bytes output);
/* Forget all that is not in the store, and carry on as a new worker would. */
void bare_terminal_crash(struct bare_terminal *t);
/* Append the published history and screen, with colours. */
void bare_terminal_text(const struct bare_terminal *t, struct buf *out);
