/* keyboard.h: sort the bytes from the user's terminal into input for the program, replies to our
 * probes, and escape commands.
 *
 * The escape character counts at the start of a line, and is held until the next key. Then "."
 * detaches, "?" asks for help, a second escape character types one, and any other key types
 * both. */
#pragma once
#include "clients/cli/viewer/probe.h"
#include "proto/keys/tokenizer.h"

struct keyboard {
	char escape;           /* 0 for none */
	bool escapes_anywhere; /* and not only at the start of a line */
	struct probe probe;

	struct tokenizer tokenizer;
	struct buf unfinished; /* may be the start of a sequence; see keyboard_timeout_ms */
	struct buf held;       /* the escape character, until the next key says what it means */
	bool mid_line;
	bool interrupted; /* the last key was Ctrl+C */

	/* Events for the owner, which clears them. */
	bool pressed, wants_detach, wants_help;
	struct buf theme_report;
};

void keyboard_free(struct keyboard *k);

/* Appends the input for the program to out. */
void keyboard_feed(struct keyboard *k, struct bytes in, struct buf *out);
/* How long to wait for the rest of an unfinished sequence; -1 if there is none. A lone Escape is
 * delayed only while probe_is_recent. */
int keyboard_timeout_ms(const struct keyboard *k, bool probe_is_recent);
/* After that timeout, take the unfinished bytes as a key. */
void keyboard_flush(struct keyboard *k, struct buf *out);
