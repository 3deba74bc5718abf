#include "proto/agents/builtin.h"

#include "proto/lib/base.h"
#include "proto/lib/embed.h"

#define BUILTIN(symbol, kind) EMBED(symbol, "proto/agents/builtin/" kind ".ini");
#include "builtin_definitions.h"
#undef BUILTIN

#define BUILTIN(symbol, kind) { kind, symbol },
const struct builtin_definition builtin_definitions[] = {
#include "builtin_definitions.h"
	{ 0 },
};

const struct builtin_definition *builtin_definition_find(const char *kind)
{
	for (const struct builtin_definition *b = builtin_definitions; b->kind; b++)
		if (streq(b->kind, kind))
			return b;
	return NULL;
}
