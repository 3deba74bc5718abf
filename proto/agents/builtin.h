/* builtin.h: the text of each file in builtin/, sorted by name. rules.mk lists them. */
#pragma once

struct builtin_definition {
	const char *kind, *text;
};

/* A row without a kind ends them. */
extern const struct builtin_definition builtin_definitions[];

/* NULL if there is none. */
const struct builtin_definition *builtin_definition_find(const char *kind);
