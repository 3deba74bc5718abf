/* viewer/keyboard.h: sort what the user's terminal sends into what the program should get, answers
 * to our probes, and the escape commands. */
#pragma once
#include "clients/cli/viewer/probe.h"
#include "proto/keys/token.h"

struct keyboard {
	char escape;      /* 0 for none */
	bool has_no_line; /* nothing is being typed, so the escape counts anywhere */
	struct probe probe;

	struct tokenizer tokenizer;
	struct buf unfinished; /* may be the start of a sequence; see keyboard_patience_ms */
	struct buf held;       /* the escape character, until the next key says what it means */
	bool mid_line;
	bool interrupted; /* the last key was Ctrl+C */

	/* What has happened. The owner clears these. */
	bool pressed, wants_detach, wants_help;
	struct buf theme_report;
};

void keyboard_free(struct keyboard *k);

/* Append to out what is for the program. */
void keyboard_feed(struct keyboard *k, struct bytes in, struct buf *out);
/* How long to wait for the rest of an unfinished sequence; -1 if there is none. A lone Escape is
 * delayed only while probe_is_recent. */
int keyboard_patience_ms(const struct keyboard *k, bool probe_is_recent);
/* Stop waiting: it was a key. */
void keyboard_flush(struct keyboard *k, struct buf *out);
