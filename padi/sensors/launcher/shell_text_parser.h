/* shell_text_parser.h: split a command line or a script into simple commands. It knows quotes,
 * comments and separators, and expands nothing. */
#pragma once
#include "proto/lib/strv.h"

struct shell_command {
	struct strv words;  /* without their quotes */
	struct strv quoted; /* the same, as they were written */
	size_t start, end;  /* its offsets in the text */

	/* The index past keywords, assignments and a plain `env`. It may be words.count. */
	size_t program_at;
	struct strv variables; /* set there (NAME=VALUE), or unset (NAME) */
	bool bypasses_aliases; /* as `command`, `exec` and `env` do */
};

struct shell_text {
	struct shell_command *commands;
	size_t count;
	bool is_sequence; /* only `;`, `&&` and line breaks join them */
};

struct shell_text shell_text_parse(const char *text);
void shell_text_free(struct shell_text *t);

/* Whether the words in [from, to) have no expansion or redirection. */
bool shell_command_is_literal(const struct shell_command *c, size_t from, size_t to);
/* Those words as they were written. The caller frees. */
char *shell_command_text(const struct shell_command *c, size_t from, size_t to);
/* The words from that index on, borrowed from *words. */
struct strv shell_text_tail(const struct strv *words, size_t from);
/* The length of the variable name at the start of text; 0 if there is none. */
size_t shell_text_name_length(const char *text);
/* If argv starts a shell with -c, the code; else NULL. */
const char *shell_text_code(const struct strv *argv);
/* Whether argv starts a shell without a script or code. */
bool shell_text_is_interactive(const struct strv *argv);
