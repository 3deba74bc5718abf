/* asciicast.h: print a terminal's output as an asciicast v2 recording, which asciinema plays. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/wire/value.h"

/* Zero-initialised is at the start. */
struct asciicast {
	bool has_header;
	int64_t cols, rows;
	int64_t last_epoch_ms, elapsed_ms;
	struct buf held; /* the start of a character */
};

/* Print the events for the first len bytes of an answer of screen_output, which has times. A gap
 * becomes a marker. */
void asciicast_print(struct asciicast *cast, value *piece, size_t len);
void asciicast_end(struct asciicast *cast);
