/* definition_keys.h: the keys of a definition file, and how each value is parsed and stored. */
#pragma once
#include "proto/agents/definition.h"

enum definition_key_type {
	KEY_TYPE_VERSION,
	KEY_TYPE_EXTENDS,
	KEY_TYPE_BOOLEAN,
	KEY_TYPE_READER,
	KEY_TYPE_JSON_PATH,
	KEY_TYPE_PATTERN, /* the only type of which a key may stand on several lines */
	/* The rest are stored as a string. */
	KEY_TYPE_TEXT,
	KEY_TYPE_PROGRAM,
	KEY_TYPE_RESUME,
	KEY_TYPE_KEY,
	KEY_TYPE_KEYS,
	KEY_TYPE_FOLDER,
	KEY_TYPE_FILE,
	/* The rest are lists, to which += adds. */
	KEY_TYPE_WORDS,
	KEY_TYPE_FLAGS,
	KEY_TYPE_PROGRAMS,
	KEY_TYPE_VARIABLES,
};

struct definition_key {
	const char *section, *name;
	enum definition_key_type type;
	size_t offset;             /* of its field in the definition */
	enum rule_meaning meaning; /* of a pattern */
	const char *group;         /* that the pattern must have, or NULL */
	const char *other_groups;  /* that it may have */
};

/* Those of a section are together. A row without a section ends them. */
extern const struct definition_key definition_keys[];

/* Store a value, or add it to a list or to the rules. rule_name is kept with a pattern. On failure
 * the reason is appended to *why. */
bool definition_key_set(const struct definition_key *key, const char *value, bool adds,
                        const char *rule_name, struct definition *out, struct buf *why);
/* Free the key's field. */
void definition_key_free(const struct definition_key *key, struct definition *from);
/* Add a word to such a list as those of struct cli_syntax, unless it is there. */
void definition_add_word(char **list, const char *word);
