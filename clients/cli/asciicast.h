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

/* Print the header, unless that is done. piece is an answer of screen_output, which has times. */
void asciicast_begin(struct asciicast *cast, value *piece);
/* Print the events for output that starts at an offset. marks are its times. A gap becomes a
 * marker. */
void asciicast_print(struct asciicast *cast, int64_t offset, struct bytes data, value *marks,
                     bool follows_gap);
void asciicast_end(struct asciicast *cast);
