/* strip.h: a stream of terminal output, without its escape sequences. */
#pragma once
#include "proto/lib/buf.h"

enum strip_state { STRIP_TEXT, STRIP_ESCAPE, STRIP_INTERMEDIATE, STRIP_CSI, STRIP_STRING };

/* Append the text. Of the control characters, tab, CR and LF are kept. */
void strip_escapes(enum strip_state *state, struct bytes in, struct buf *out);
