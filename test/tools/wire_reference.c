/* Print the verb table as the reference part of docs/wire.md. `make docs` puts it there. */
#include <inttypes.h>
#include <stdio.h>

#include "proto/verbs/verbs.h"

static void print_type(const struct arg *arg)
{
	static const char *const NAMES[] = {
		[ARG_BOOL] = "boolean", [ARG_INT] = "integer", [ARG_TEXT] = "text",
		[ARG_BYTES] = "data",   [ARG_ID] = "whole id", [ARG_TEXTS] = "list of text",
		[ARG_MAP] = "map",
	};

	printf("%s", NAMES[arg->type]);
	if (arg->type == ARG_INT)
		printf(" from %" PRId64, arg->min);
	if (arg->type == ARG_INT && arg->max <= INT32_MAX)
		printf(" to %" PRId64, arg->max);
	if (arg->type == ARG_TEXT || arg->type == ARG_BYTES)
		printf(", up to %" PRId64 " bytes", arg->max);
}

static void print_cell(const char *text)
{
	for (; *text; text++)
		printf("%s%c", *text == '|' ? "\\" : "", *text);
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
		printf(" | ");
		print_cell(arg->help);
		if (arg->shape) {
			printf(": `");
			print_cell(arg->shape);
			printf("`");
		}
		if (arg->revision)
			printf(" (from revision %d)", arg->revision);
		printf(" |\n");
	}
}

static void print_shapes(void)
{
	printf("\n## Shapes\n\nA shape is `text`, `bytes`, `int`, `bool`, `any`, a `\"literal\"`, "
	       "a choice `A | B`, a list `[A]`, a map `{key: A}` or\none of the names below. "
	       "A key without a shape holds text, `key?` may be absent, and `key~` may be nil.\n");
	for (const struct named_shape *named = named_shapes; named->name; named++)
		printf("\n### %s\n\n`%s`\n", named->name, named->shape);
}

static const char *heading(unsigned served_by)
{
	if (!served_by)
		return "Tools that clients make of padi's verbs";
	if (served_by == 1U << DAEMON_PADI)
		return "Verbs of padi";
	return served_by == 1U << DAEMON_KAVAL ? "Verbs of kaval" : "Verbs of both daemons";
}

int main(void)
{
	print_shapes();
	for (size_t i = 0; i < VERBS; i++) {
		if (!i || verbs[i].served_by != verbs[i - 1].served_by)
			printf("\n## %s\n", heading(verbs[i].served_by));
		print_verb(&verbs[i]);
	}
	return 0;
}
