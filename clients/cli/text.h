/* text.h: the text that a command types, from the words after its ID, from --file, or from stdin.
 */
#pragma once
#include "clients/common/command.h"

/* How many of the three were given. Stdin counts if it is a pipe or a file. */
int text_count_sources(const struct invocation *in);
/* For the end of a message: a hint if stdin counts, else "". */
const char *text_stdin_hint(const struct invocation *in);
/* Add it to args as `text`. Fails unless there is one source, and it is not empty. */
int text_pack(const struct invocation *in, struct pack *args, struct error *err);

/* Whether a call that failed so may have been served all the same. */
static inline bool text_is_unsure(const struct error *err)
{
	return err->kind == ERR_CLOSED || err->kind == ERR_UNANSWERED;
}
