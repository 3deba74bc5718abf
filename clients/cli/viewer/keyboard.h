/* keyboard.h: split what the user's terminal sends into whole tokens, and take out its replies to
 * our probes (probe.h) and its theme reports. */
#pragma once
#include "clients/cli/viewer/probe.h"
#include "proto/keys/tokenizer.h"

struct keyboard {
	struct probe probe;
	bool needs_whole_keys; /* somebody reads the keys, so a sequence is worth a short wait */

	struct tokenizer tokenizer;
	struct buf unfinished;   /* may be the start of a sequence; see keyboard_timeout_ms */
	struct buf theme_report; /* the latest; the owner clears it */
};

void keyboard_free(struct keyboard *k);

/* Appends the rest of the input to out. */
void keyboard_feed(struct keyboard *k, struct bytes in, struct buf *out);
/* How long to wait for the rest of an unfinished sequence; -1 if there is none. */
int keyboard_timeout_ms(const struct keyboard *k, bool probe_is_recent);
/* After that timeout, take the unfinished bytes as a key. */
void keyboard_flush(struct keyboard *k, struct buf *out);
