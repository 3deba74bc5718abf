/* Print the verb table as the reference part of docs/wire.md. `make docs` puts it there. */
#include <inttypes.h>
#include <stdio.h>

#include "proto/verbs/verbs.h"

static void print_type(const struct arg *arg)
{
	switch (arg->type) {
	case ARG_BOOL:
		printf("boolean");
		break;
	case ARG_INT:
		printf("integer from %" PRId64, arg->min);
		if (arg->max <= INT32_MAX)
			printf(" to %" PRId64, arg->max);
		break;
	case ARG_TEXT:
	case ARG_BYTES:
		printf("%s, up to %" PRId64 " bytes", arg->type == ARG_TEXT ? "text" : "data",
		       arg->max);
		break;
	case ARG_ID:
		printf("whole id");
		break;
	case ARG_TEXTS:
		printf("list of text");
		break;
	case ARG_MAP:
		printf("map");
		break;
	}
}

static void print_verb(const struct verb *verb)
{
	printf("\n### %s\n\n%s%s\n\nResult: `%s`\n", verb->name, verb->summary,
	       verb->needs == RIGHT_READ ? "" : " Not for read-only connections.", verb->result);
	if (verb->args->name)
		printf("\n| Argument | Type | Meaning |\n|-|-|-|\n");
	for (const struct arg *arg = verb->args; arg->name; arg++) {
		printf("| `%s%s` | ", arg->name, arg->required ? "" : "?");
		print_type(arg);
		printf(" | %s |\n", arg->help);
	}
}

int main(void)
{
	unsigned served_by = 0;

	for (size_t i = 0; i < VERBS; i++) {
		if (verbs[i].served_by != served_by) {
			served_by = verbs[i].served_by;
			printf("\n## Verbs of %s\n", served_by == 1U << DAEMON_PADI ? "padi"
			                             : served_by == 1U << DAEMON_KAVAL
			                                     ? "kaval"
			                                     : "both daemons");
		}
		print_verb(&verbs[i]);
	}
	return 0;
}
