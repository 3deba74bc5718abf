/* shell_words.h: split a command line that is still being typed, as the shell would. Nothing is
 * expanded or run, except for ~/ at the start of a word. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

struct shell_words {
	struct strv words; /* unquoted; the last is the one being typed, and may be empty */
	char quote;        /* the quote that is still open, or 0 */
};
void shell_words_free(struct shell_words *w);
struct shell_words shell_words_split(const char *line);

/* Append text, escaped as it must be inside that quote. With quote 0 it is outside any. */
void shell_words_quote(const char *text, char quote, struct buf *out);
