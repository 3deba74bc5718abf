/* `kolu rename`, `resize`, `pin` and `unpin`. */
#include "clients/common/output.h"

static int pack_name(struct invocation *in, struct pack *args, struct error *err UNUSED)
{
	pack_exact(args, "name", in->words.items[1]);
	return 0;
}

static int pack_new_size(struct invocation *in, struct pack *args, struct error *err)
{
	return arguments_pack_size(in->words.items[1], args, err);
}

static void print_change(const struct invocation *in, value *result)
{
	output_trailer(in, "%sd %.8s to %s", in->command->name, result_id(result),
	               in->words.items[1]);
}

static int pack_pinned(struct invocation *in, struct pack *args, struct error *err UNUSED)
{
	pack_bool(args, "pinned", streq(in->command->name, "pin"));
	return 0;
}

static void print_pinned(const struct invocation *in, value *terminal)
{
	output_trailer(in, "%sned %.8s", in->command->name, result_id(terminal));
}

COMMAND(rename, GROUP_TERMINALS, 70) = {
	.words = { "ID NAME", .min = 2, .max = 2 },
	.id = ID_MODIFIED,
	.summary = "Give a terminal a name, to use in place of its id",
	.example = "kolu rename 3f2a build",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_RENAME,
	.pack = pack_name,
	.print = print_change,
};

COMMAND(resize, GROUP_TERMINALS, 60) = {
	.words = { "ID COLSxROWS", .min = 2, .max = 2 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Set a terminal's size",
	.details = "It stays until a viewer attaches or types.",
	.example = "kolu resize build 120x40",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_RESIZE,
	.pack = pack_new_size,
	.print = print_change,
};

COMMAND(pin, GROUP_RESTORE, 40) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_MODIFIED,
	.summary = "Say that a terminal should exist",
	.details =
	        "If it exits it keeps its record and its name, and `kolu restore` brings it back.",
	.example = "kolu pin supervisor",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_PIN,
	.pack = pack_pinned,
	.print = print_pinned,
};

COMMAND(unpin, GROUP_RESTORE, 50) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_MODIFIED,
	.summary = "Let a terminal go when it exits",
	.example = "kolu unpin supervisor",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_PIN,
	.pack = pack_pinned,
	.print = print_pinned,
};
