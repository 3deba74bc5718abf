/* `kolu agents`. */
#include "clients/cli/table.h"
#include "clients/common/output.h"
#include "proto/agents/catalog.h"

static void note_hidden(const struct invocation *in, const struct definition *definition)
{
	AUTO(catalog_free) struct catalog builtin = { 0 };

	catalog_read(NULL, NULL, &builtin);
	for (size_t i = 0; i < builtin.count; i++)
		if (streq(builtin.items[i]->program, definition->program) &&
		    !streq(builtin.items[i]->kind, definition->kind))
			output_trailer(in,
			               "it takes that program from the built-in %s; to keep that "
			               "kind, name it %s.ini",
			               builtin.items[i]->kind, builtin.items[i]->kind);
}

/* This needs no daemon, so that a file can be checked wherever it is written. */
static int check(const struct invocation *in, const char *path)
{
	AUTO(strv_free) struct strv problems = { 0 };
	AUTO(definition_freep) struct definition *definition = catalog_read_file(path, &problems);

	if (flag_value(in, "json")) {
		AUTO(pack_free) struct pack out = { 0 };

		pack_str(&out, "kind", definition ? definition->kind : NULL);
		pack_strv(&out, "problems", &problems);
		output_json_pack(&out);
		return !definition;
	}
	for (size_t i = 0; i < problems.count; i++)
		output_complaint("%s", problems.items[i]);
	if (!definition)
		return 1;
	output_trailer(in,
	               "no mistake; as %s.ini in kolu/agents/ in your config folder, it is "
	               "for the program %s",
	               definition->kind, definition->program);
	note_hidden(in, definition);
	return 0;
}

static void print_table(value *agents)
{
	AUTO(table_free)
	struct table table =
	        table_new(WORDS("KIND", "PROGRAM", "STATE FROM", "RESUMED BY", "DEFINED"));

	for (size_t i = 0; i < value_count(agents); i++) {
		value *agent = value_at(agents, i), *sources = value_get(agent, "sources");
		struct bytes file = value_bytes(agent, "file");
		AUTO(buf_free) struct buf list = { 0 };

		for (size_t j = 0; j < value_count(sources); j++) {
			struct bytes source = value_bytes(value_at(sources, j), NULL);

			buf_printf(&list, "%s%.*s", j ? ", " : "", (int)source.len, source.ptr);
		}
		table_add(&table, value_bytes(agent, "kind"));
		table_add(&table, value_bytes(agent, "program"));
		table_add(&table, buf_bytes(&list));
		table_add(&table, value_bytes(agent, "resume"));
		table_add(&table, file.len ? file : bytes_of("built in"));
	}
	table_print(&table);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (flag_value(in, "check") && in->words.count)
		return FAIL(err, ERR_USAGE, "--check takes one file, and no kind");
	if (flag_value(in, "check"))
		return check(in, flag_value(in, "check"));
	if (in->words.count)
		pack_str(&args, "kind", in->words.items[0]);
	if (rpc_call(&in->padi, VERB_DEFINITIONS, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *agents = value_get(reply.body, "agents"),
	      *problems = value_get(reply.body, "problems");
	AUTO(freep) char *folder = value_strdup(reply.body, "folder");

	if (flag_value(in, "json"))
		output_json(in->words.count ? value_at(agents, 0) : agents);
	else if (in->words.count)
		output_message(value_bytes(value_at(agents, 0), "text"));
	else
		print_table(agents);
	for (size_t i = 0; i < value_count(problems); i++) {
		AUTO(freep) char *problem = value_strdup(value_at(problems, i), NULL);

		output_complaint("%s", problem ? problem : "");
	}
	if (folder && !in->words.count)
		output_trailer(in, "your own go in %s/KIND.ini", folder);
	return 0;
}

COMMAND(agents, GROUP_AGENTS, 52) = {
	.words = { "[KIND]", .max = 1 },
	.summary = "List the agents that kolu knows, print one's definition, or check a file",
	.details =
	        "A definition is a file that says how an agent is recognised, read and resumed.\n"
	        "Yours go in kolu/agents/ in your config folder, and count at once.",
	.example = "kolu agents --check ~/.config/kolu/agents/aider.ini",
	.flags = FLAGS({ "check", "FILE",
	                 "name the line of each mistake in that file; exit 1 if any", false },
	               JSON_FLAG),
	.run = run,
};
