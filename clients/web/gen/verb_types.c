/* Print the verb table as a TypeScript module, which the page imports as "kolu:verbs". */
#include <stdio.h>

#include "proto/verbs/shape.h"
#include "proto/verbs/verbs.h"
#include "proto/wire/message.h"

#define PRINT_CONSTANT(name) printf("export const " #name " = %d;\n", name)

static void print_shape(const struct shape *s)
{
	static const char *const TYPES[SHAPE_CHOICE + 1] = {
		[SHAPE_ANY] = "unknown", [SHAPE_TEXT] = "string",  [SHAPE_BYTES] = "Uint8Array",
		[SHAPE_INT] = "number",  [SHAPE_BOOL] = "boolean",
	};

	if (s->name || TYPES[s->kind]) {
		printf("%s", s->name ? s->name : TYPES[s->kind]);
	} else if (s->kind == SHAPE_LITERAL) {
		printf("\"%s\"", s->literal);
	} else if (s->kind == SHAPE_MAP) {
		printf("{ ");
		for (const struct shape *part = s->parts; part; part = part->next) {
			printf("%s%s: ", part->key, part->optional ? "?" : "");
			print_shape(part);
			printf("%s; ", part->nullable ? " | null" : "");
		}
		printf("}");
	} else {
		for (const struct shape *part = s->parts; part; part = part->next) {
			printf("%s", part == s->parts ? "(" : " | ");
			print_shape(part);
		}
		printf(")%s", s->kind == SHAPE_LIST ? "[]" : "");
	}
}

static void print_notation(const char *notation)
{
	AUTO(shape_free) struct shape *s = shape_new(notation);

	if (!s) {
		fprintf(stderr, "proto/verbs/rows: not a shape: %s\n", notation);
		exit(1);
	}
	print_shape(s);
}

static void print_args(const struct arg *args)
{
	static const char *const SHAPES[] = {
		[ARG_BOOL] = "bool", [ARG_INT] = "int",    [ARG_TEXT] = "text",
		[ARG_ID] = "text",   [ARG_TEXTS] = "text", [ARG_BYTES] = "text | bytes",
		[ARG_MAP] = "{}",
	};

	/* TypeScript's {} would accept any key. */
	printf("{ %s", args->name ? "" : "[key: string]: never ");
	for (const struct arg *arg = args; arg->name; arg++) {
		printf("%s%s: ", arg->name, arg->required ? "" : "?");
		print_notation(arg->shape ? arg->shape : SHAPES[arg->type]);
		printf("%s; ", arg->type == ARG_TEXTS ? "[]" : "");
	}
	printf("}");
}

int main(void)
{
	PRINT_CONSTANT(WIRE_VERSION);
	PRINT_CONSTANT(VERB_INPUT_MAX);
	PRINT_CONSTANT(VERB_CHUNK_MAX);
	PRINT_CONSTANT(VERB_UPLOAD_MAX);
	PRINT_CONSTANT(VERB_VIEW_WINDOW);
	for (const struct named_shape *named = named_shapes; named->name; named++) {
		printf("export type %s = ", named->name);
		print_notation(named->shape);
		printf(";\n");
	}
	printf("export interface Verbs {\n");
	for (const struct verb *verb = verbs; verb < verbs + VERBS; verb++) {
		printf("  /** %s */\n  %s: { padi: %d; kaval: %d; args: ", verb->summary,
		       verb->name, verb->served_by >> DAEMON_PADI & 1,
		       verb->served_by >> DAEMON_KAVAL & 1);
		print_args(verb->args);
		printf("; result: ");
		print_notation(verb->result);
		printf(" };\n");
	}
	printf("}\n");
	return 0;
}
