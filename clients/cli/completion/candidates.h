/* candidates.h: the completions of the word that is being typed. */
#pragma once
#include "clients/common/argument_parser.h"

/* Zero-initialised is empty. */
struct candidates {
	/* The shell lists files, directories and commands itself. */
	enum { COMPLETE_WORDS, COMPLETE_FILES, COMPLETE_DIRECTORIES, COMPLETE_COMMANDS } kind;
	const char *word;  /* as typed so far; borrowed */
	size_t prefix_len; /* the part of the word that precedes the value, such as --flag= */
	struct strv texts, hints;
	size_t partial;         /* how many of the texts only start a word, as "idle:" does */
	struct invocation line; /* the arguments before the word */
};
void candidates_free(struct candidates *o);

/* Add a value, unless it does not start like the one that is being typed. hint may be NULL. */
void candidates_add(struct candidates *o, const char *text, const char *hint);
void candidates_add_flag(struct candidates *o, const char *dashes, const char *name,
                         const char *hint);
void candidates_add_each(struct candidates *o, const char *list, const char *separators);
/* Add the values of a flag, or of a word if flag is "". placeholder is the name that the usage
 * gives the value, such as ID or FILE. */
void candidates_add_values(struct candidates *o, const char *flag, const char *placeholder);
/* Add what can follow those words of `kolu surface`. */
void candidates_add_surface(struct candidates *o, const struct strv *words);
