/* sensors/launcher/shell_text.h: a command line or a script, split into simple commands. It knows
 * quotes, comments and separators, and expands nothing. */
#pragma once
#include "proto/lib/strv.h"

struct shell_command {
	struct strv words;  /* without their quotes */
	struct strv quoted; /* the same, as they were written */
	size_t start, end;  /* its offsets in the text */

	/* Past keywords, assignments and a plain `env`: the program, or words.count. */
	size_t program_at;
	struct strv variables; /* what those set (NAME=VALUE) and unset (NAME) */
	bool bypasses_aliases; /* as `command`, `exec` and `env` do */
};

struct shell_text {
	struct shell_command *commands;
	size_t count;
	bool is_sequence; /* only `;`, `&&` and line breaks join them */
};

struct shell_text shell_text_parse(const char *text);
void shell_text_free(struct shell_text *t);

/* Whether the words in [from, to) mean what they say, with no expansion or redirection. */
bool shell_command_is_literal(const struct shell_command *c, size_t from, size_t to);
/* Those words as they were written. The caller frees. */
char *shell_command_text(const struct shell_command *c, size_t from, size_t to);
/* A view of the words from that one on, which borrows from *words. */
struct strv shell_words_from(const struct strv *words, size_t from);
/* The length of the variable's name with which text starts; 0 if there is none. */
size_t shell_name_length(const char *text);
