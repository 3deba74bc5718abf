/* spelling.h: find the word that a mistyped one most likely stands for. Letter case is ignored. */
#pragma once
#include "proto/lib/base.h"

struct spelling {
	const char *typed;
	const char *best; /* NULL while no word is near enough */
	size_t cost;      /* the best's; before that, one more than is allowed */
};

struct spelling spelling_begin(const char *typed);
/* Of words that are equally near, the first is kept. The word is borrowed. */
void spelling_consider(struct spelling *s, const char *word);
