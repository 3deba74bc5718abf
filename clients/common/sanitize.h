/* sanitize.h: make text from a daemon, perhaps another host's, safe to print on a terminal. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/screen/strip.h"

/* Keeps line ends, tabs and colours. Any other control character becomes a space. */
void sanitize_add(struct buf *out, struct bytes text);

/* For a program's raw output, in pieces. It keeps line ends, colours, and what moves or erases
 * within a line, as a progress display does. It drops every other control character or sequence.
 * Zero-initialised is at the start. */
struct output_sanitizer {
	struct buf held;           /* the start of a character or a sequence */
	enum strip_state skipping; /* inside a sequence that is too long to hold */
	bool has_colours;
};
void sanitize_add_output(struct output_sanitizer *s, struct buf *out, struct bytes output);
/* Resets the colours, and frees *s. */
void sanitize_end_output(struct output_sanitizer *s, struct buf *out);
