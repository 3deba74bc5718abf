/* sanitize.h: a daemon's text, made fit to print. The daemon may be another host's. */
#pragma once
#include "proto/lib/buf.h"

/* Append text with its line ends, tabs and colours. Any other control character becomes a
 * space, so that nothing in it can steer a terminal or make it answer. */
void sanitize_add(struct buf *out, struct bytes text);
/* Append a command's output with its text, colours and returns of the cursor. Any other control
 * character or sequence is left out, and the colours end with it. */
void sanitize_add_output(struct buf *out, struct bytes output);
