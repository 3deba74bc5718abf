/* typed.h: a command line that is still being typed, as the shell would split it. Nothing in it is
 * expanded or run, but for ~/ at the start of a word. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

struct typed {
	struct strv words; /* unquoted; the last is the one being typed, and may be empty */
	char quote;        /* that is still open, or 0 */
};
void typed_free(struct typed *t);
struct typed typed_split(const char *line);

/* Append text as it must be typed after an open quote, or after none. */
void typed_quote(const char *text, char quote, struct buf *out);
