/* input_text.h: the text that a command types, from the words after its ID, --file or stdin. */
#pragma once
#include "clients/common/command.h"

/* How many of the three sources were given. Stdin counts if it is a pipe or a file. */
int input_text_sources(const struct invocation *in);
/* For the end of a message: a hint if stdin counts, else "". */
const char *input_text_stdin_hint(const struct invocation *in);
/* Add the text to args as `text`. Fails unless there is one source, and it is not empty. */
int input_text_pack(const struct invocation *in, struct pack *args, struct error *err);

/* Whether the input may have been delivered although the call failed. */
static inline bool input_text_may_be_sent(const struct error *err)
{
	return err->kind == ERR_CLOSED || err->kind == ERR_UNANSWERED;
}
