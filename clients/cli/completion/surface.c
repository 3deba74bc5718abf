/* The words of `kolu surface`, from the verb table. */
#include "clients/cli/completion/offer.h"
#include "clients/cli/surface/input.h"
#include "clients/surface/resource.h"
#include "clients/surface/tool.h"

static void offer_verbs(struct offer *o)
{
	offer_word(o, "list", "List the verbs.");
	offer_word(o, "get", "Read a cell, or an item of a collection.");
	offer_word(o, "keys", "List a collection's keys.");
	for (enum verb_id id = 0; id < VERBS; id++)
		if (verbs[id].tool)
			offer_word(o, verbs[id].name, verbs[id].summary);
}

static void offer_resources(struct offer *o, const struct strv *words)
{
	bool keys = streq(words->items[0], "keys");
	const char *resource = NULL;
	size_t count = 0;

	for (size_t i = 1; i < words->count; i++)
		if (*words->items[i] != '-' && !count++)
			resource = words->items[i];
	if (*o->word == '-')
		offer_word(o, "--follow", "print each change, a line each");
	else if (count == 1 && !keys && streq(resource, "terminals"))
		offer_values(o, "", "ID");
	for (const struct resource *r = resources; !count && r->name; r++)
		if (r->read_item || !keys)
			offer_word(o, r->name, r->summary);
}

static void offer_field_values(struct offer *o, const struct arg *field)
{
	static const char *const CALLED[][2] = {
		{ "id", "ID" },         { "ids", "ID" },       { "ignoreIds", "ID" },
		{ "cwd", "DIR" },       { "repo", "DIR" },     { "repoPath", "DIR" },
		{ "filePath", "FILE" }, { "oldPath", "FILE" }, { "key", "KEY" },
		{ "theme", "THEME" },
	};

	if (!field)
		return;
	if (field->shape && field->type != ARG_MAP)
		offer_each(o, field->shape, " |\"[]");
	for (size_t i = 0; i < COUNT(CALLED); i++)
		if (streq(field->name, CALLED[i][0]))
			offer_values(o, "", CALLED[i][1]);
}

static void offer_fields(struct offer *o, enum verb_id tool)
{
	const char *equals = strchr(o->word, '=');

	if (equals && starts_with(o->word, "--")) {
		AUTO(freep) char *name = xstrndup(o->word + 2, (size_t)(equals - o->word) - 2);

		o->lead = (size_t)(equals + 1 - o->word);
		offer_field_values(o, tool_field(tool, name));
		return;
	}
	offer_word(o, "--input", "all the fields, as JSON; - reads stdin");
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		if (!tool_offers(arg) || input_is_positional(arg))
			continue;
		offer_flag(o, "--", arg->name, arg->help);
		if (arg->type == ARG_BOOL && starts_with(o->word, "--no"))
			offer_flag(o, "--no-", arg->name, NULL);
	}
}

static void offer_for_tool(struct offer *o, enum verb_id tool, const struct strv *words)
{
	size_t bare = 0;

	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];

		if (!starts_with(word, "--")) {
			bare++;
		} else if (input_flag_takes_value(tool, word) && ++i == words->count) {
			offer_field_values(o, tool_field(tool, word + 2));
			return;
		}
	}
	for (const struct arg *arg = verbs[tool].args; arg->name && *o->word != '-'; arg++)
		if (input_is_positional(arg) && !bare--) {
			offer_field_values(o, arg);
			return;
		}
	offer_fields(o, tool);
}

void offer_for_surface(struct offer *o, const struct strv *words)
{
	if (!words->count)
		offer_verbs(o);
	else if (streq(words->items[0], "get") || streq(words->items[0], "keys"))
		offer_resources(o, words);
	else if (tool_find(words->items[0]) < VERBS)
		offer_for_tool(o, tool_find(words->items[0]), words);
}
