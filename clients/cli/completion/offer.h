/* offer.h: what could stand in place of the word being typed. */
#pragma once
#include "clients/common/command.h"

struct offer {
	/* The shell lists files, directories and commands itself. */
	enum { OFFER_WORDS, OFFER_FILES, OFFER_DIRECTORIES, OFFER_COMMANDS } kind;
	const char *word; /* as typed so far */
	size_t lead;      /* how much of it comes before the value, as does --flag= */
	struct strv candidates, hints;
	size_t parts; /* how many of them only start a word, as "idle:" does */
	/* What the line says so far. */
	struct invocation line;
};
void offer_free(struct offer *o);

/* These add to the lead, and leave out what does not start like the word. */
void offer_word(struct offer *o, const char *text, const char *hint);
void offer_flag(struct offer *o, const char *prefix, const char *name, const char *hint);
/* Each of the words between separators. */
void offer_each(struct offer *o, const char *list, const char *separators);

/* words end in NULL, with the one being typed last, and start after the program's name. *out starts
 * zeroed, and borrows from them. */
void offer_for_line(char *const *words, struct offer *out);
/* For a flag's value, or a word, by what the usage calls it. flag is "" for a word. */
void offer_values(struct offer *o, const char *flag, const char *called);
/* For `kolu surface`, whose words so far are given. */
void offer_for_surface(struct offer *o, const struct strv *words);
