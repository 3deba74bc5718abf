/* sanitize.h: make text from a daemon, perhaps another host's, safe to print on a terminal. */
#pragma once
#include "proto/lib/buf.h"

/* Keeps line ends, tabs and colours. Any other control character becomes a space. */
void sanitize_add(struct buf *out, struct bytes text);
/* For a command's output. Keeps line ends, tabs, backspaces, carriage returns and colours, and
 * drops every other control character or sequence. Resets the colours at the end. */
void sanitize_add_output(struct buf *out, struct bytes output);
