/* The completions of `kolu surface`, from the verb table. */
#include "clients/cli/completion/candidates.h"
#include "clients/cli/surface/input.h"
#include "clients/surface/resource.h"
#include "clients/surface/tool.h"

static void complete_verbs(struct candidates *o)
{
	candidates_add(o, "list", "List the verbs.");
	candidates_add(o, "get", "Read a cell, or an item of a collection.");
	candidates_add(o, "keys", "List a collection's keys.");
	for (enum verb_id id = 0; id < VERBS; id++)
		if (verbs[id].tool)
			candidates_add(o, verbs[id].name, verbs[id].summary);
}

static void complete_resources(struct candidates *o, const struct strv *words)
{
	bool keys = streq(words->items[0], "keys");
	const char *resource = NULL;
	size_t count = 0;

	for (size_t i = 1; i < words->count; i++)
		if (*words->items[i] != '-' && !count++)
			resource = words->items[i];
	if (*o->word == '-')
		candidates_add(o, "--follow", "print each change, a line each");
	else if (count == 1 && !keys && streq(resource, "terminals"))
		candidates_add_values(o, "", "ID");
	for (const struct resource *r = resources; !count && r->name; r++)
		if (r->read_item || !keys)
			candidates_add(o, r->name, r->summary);
}

static void complete_field_values(struct candidates *o, const struct arg *field)
{
	static const char *const PLACEHOLDERS[][2] = {
		{ "id", "ID" },         { "ids", "ID" },       { "ignoreIds", "ID" },
		{ "cwd", "DIR" },       { "repo", "DIR" },     { "repoPath", "DIR" },
		{ "filePath", "FILE" }, { "oldPath", "FILE" }, { "key", "KEY" },
		{ "theme", "THEME" },
	};

	if (!field)
		return;
	if (field->shape && field->type != ARG_MAP)
		candidates_add_each(o, field->shape, " |\"[]");
	for (size_t i = 0; i < COUNT(PLACEHOLDERS); i++)
		if (streq(field->name, PLACEHOLDERS[i][0]))
			candidates_add_values(o, "", PLACEHOLDERS[i][1]);
}

static void complete_fields(struct candidates *o, enum verb_id tool)
{
	const char *equals = strchr(o->word, '=');

	if (equals && starts_with(o->word, "--")) {
		AUTO(freep) char *name = xstrndup(o->word + 2, (size_t)(equals - o->word) - 2);

		o->prefix_len = (size_t)(equals + 1 - o->word);
		complete_field_values(o, tool_field(tool, name));
		return;
	}
	candidates_add(o, "--input", "all the fields, as JSON; - reads stdin");
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		if (!tool_offers(arg) || input_is_positional(arg))
			continue;
		candidates_add_flag(o, "--", arg->name, arg->help);
		if (arg->type == ARG_BOOL && starts_with(o->word, "--no"))
			candidates_add_flag(o, "--no-", arg->name, NULL);
	}
}

static void complete_tool(struct candidates *o, enum verb_id tool, const struct strv *words)
{
	size_t bare = 0;

	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];

		if (!starts_with(word, "--")) {
			bare++;
		} else if (input_flag_takes_value(tool, word) && ++i == words->count) {
			complete_field_values(o, tool_field(tool, word + 2));
			return;
		}
	}
	for (const struct arg *arg = verbs[tool].args; arg->name && *o->word != '-'; arg++)
		if (input_is_positional(arg) && !bare--) {
			complete_field_values(o, arg);
			return;
		}
	complete_fields(o, tool);
}

void candidates_add_surface(struct candidates *o, const struct strv *words)
{
	if (!words->count)
		complete_verbs(o);
	else if (streq(words->items[0], "get") || streq(words->items[0], "keys"))
		complete_resources(o, words);
	else if (tool_find(words->items[0]) < VERBS)
		complete_tool(o, tool_find(words->items[0]), words);
}
