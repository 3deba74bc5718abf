/* vt_stream.h: seeded random terminal output that reaches every part of the emulator. */
#pragma once
#include "proto/lib/buf.h"

enum stream_kind {
	STREAM_TEXT,      /* styled lines of every sort of character */
	STREAM_SEQUENCES, /* and every sequence, with parameters near the screen's size */
	STREAM_BROKEN,    /* and sequences that are cut short, or have stray bytes in them */
};

/* Append about this many pieces of output. */
void stream_random(uint64_t *seed, enum stream_kind kind, unsigned pieces, struct buf *out);
