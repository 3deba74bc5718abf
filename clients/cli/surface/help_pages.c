#include "clients/cli/surface/help_pages.h"

#include "clients/cli/surface/input.h"
#include "clients/surface/resource.h"
#include "clients/surface/schema.h"
#include "clients/surface/tool.h"

enum { WIDTH = 100, NAME_WIDTH = 22 };

enum section { LIFECYCLE, INPUT, WAIT, READ, REVIEW, SECTIONS };

static const char *const SECTION_TITLES[SECTIONS] = {
	[LIFECYCLE] = "Start, find and end workers",
	[INPUT] = "Tell them what to do",
	[WAIT] = "Learn when they need you",
	[READ] = "Read their screens",
	[REVIEW] = "Review their work",
};

static enum section section_of(const struct verb *verb)
{
	static const struct {
		const char *prefix;
		enum section section;
	} PREFIXES[] = { { "wait_", WAIT },   { "watch_", WAIT }, { "agent_", WAIT },
		         { "screen_", READ }, { "git_", REVIEW }, { "fs_", REVIEW } };

	if (verb->needs & RIGHT_INPUT)
		return INPUT;
	for (size_t i = 0; i < COUNT(PREFIXES); i++)
		if (starts_with(verb->name, PREFIXES[i].prefix))
			return PREFIXES[i].section;
	return LIFECYCLE;
}

/* The current line of out has reached column `indent` already. */
static void add_wrapped(struct buf *out, const char *text, int indent)
{
	for (int column = indent; *text; text += strspn(text, " \n")) {
		int len = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + len > WIDTH) {
			buf_printf(out, "\n%*s", indent, "");
			column = indent;
		}
		buf_printf(out, "%s%.*s", column > indent ? " " : "", len, text);
		column += (column > indent) + len;
		text += len;
	}
	buf_byte(out, '\n');
}

static void add_entry(struct buf *out, const char *name, const char *text)
{
	if (strlen(name) >= NAME_WIDTH)
		buf_printf(out, "  %s\n  %*s", name, NAME_WIDTH, "");
	else
		buf_printf(out, "  %-*s", NAME_WIDTH, name);
	add_wrapped(out, text, 2 + NAME_WIDTH);
}

static void add_example(struct buf *out, int indent, const char *verb, const char *words)
{
	buf_printf(out, "%*skolu surface %s%s%s\n", indent, "", verb, *words ? " " : "", words);
}

static void add_resource_verbs(struct buf *out)
{
	buf_puts(out, "\nLook at the whole fleet:\n");
	add_entry(out, "keys COLLECTION", "List a collection's keys.");
	add_example(out, 6, "keys", "terminals");
	add_entry(out, "get COLLECTION KEY", "Read one item.");
	add_example(out, 6, "get", "terminals fix-parser");
	add_entry(out, "get CELL",
	          "Read a cell. With --follow, these three print a line at each change.");
	add_example(out, 6, "get", "urgency --follow");
	add_entry(out, "list", "List the verbs, collections and cells, without connecting.");
	add_example(out, 6, "list", "--json");
}

void help_pages_overview(struct buf *out)
{
	buf_puts(out, "usage: kolu surface VERB [FIELDS | --input JSON]\n\n"
	              "The tools of `kolu mcp`, for a shell. Each prints one JSON value.\n");
	for (enum section section = 0; section < SECTIONS; section++) {
		buf_printf(out, "\n%s:\n", SECTION_TITLES[section]);
		for (const struct verb *verb = verbs; verb < verbs + VERBS; verb++) {
			if (!verb->tool || section_of(verb) != section)
				continue;
			add_entry(out, verb->name, verb->summary);
			add_example(out, 6, verb->name, verb->example);
		}
	}
	add_resource_verbs(out);
	buf_puts(out,
	         "\nA field is a flag of the same spelling: lists repeat, booleans are --x or\n"
	         "--no-x, and objects take JSON. --input gives them all as one object instead\n"
	         "(- reads stdin). `kolu surface VERB --help` has a verb's fields.\n"
	         "--state-root, --socket and --host choose the daemons, as for any verb.\n\n"
	         "Exit status: 0 answered, a wait's timeout too; 1 refused, with JSON on\n"
	         "stderr, or an unknown verb or flag; 2 bad input; 3 padi cannot be reached;\n"
	         "130 interrupted.\n\n"
	         "Example:\n  kolu surface screen_text build --tail 20 | jq -r .\n");
}

static void add_field(const struct arg *arg, struct buf *out)
{
	static const char *const TAKES[] = {
		[ARG_BOOL] = "",       [ARG_INT] = " N",   [ARG_TEXT] = " TEXT",
		[ARG_BYTES] = " TEXT", [ARG_ID] = " TEXT", [ARG_TEXTS] = " TEXT",
		[ARG_MAP] = " JSON",
	};
	bool bare = input_is_positional(arg);
	AUTO(freep)
	char *name = xasprintf("%s%s%s",
	                       bare                    ? ""
	                       : arg->type == ARG_BOOL ? "--[no-]"
	                                               : "--",
	                       arg->name, bare ? "" : TAKES[arg->type]);
	AUTO(freep)
	char *text =
	        xasprintf("%s%s%s%s%s", arg->help, arg->shape ? ": " : "",
	                  arg->shape ? arg->shape : "", arg->type == ARG_TEXTS ? " (repeats)" : "",
	                  arg->required && !bare ? " (required)" : "");

	add_entry(out, name, text);
}

void help_pages_tool(enum verb_id tool, struct buf *out)
{
	const struct verb *verb = &verbs[tool];

	buf_printf(out, "usage: kolu surface %s", verb->name);
	for (const struct arg *arg = verb->args; arg->name; arg++)
		if (input_is_positional(arg))
			buf_printf(out, " <%s>", arg->name);
	buf_puts(out, " [FLAGS]\n\n");
	add_wrapped(out, verb->tool, 0);
	buf_puts(out, "\nFields:\n");
	for (const struct arg *arg = verb->args; arg->name; arg++)
		if (tool_offers(arg))
			add_field(arg, out);
	add_entry(out, "--input JSON", "all of them, as one object; - reads stdin");
	buf_puts(out, "\n--state-root, --socket and --host choose the daemons, as for any verb.\n");
	buf_puts(out, "\nResult:\n  ");
	add_wrapped(out, tool_is_bare(tool) ? "text" : verb->result, 2);
	buf_puts(out, "\nExample:\n");
	add_example(out, 2, verb->name, verb->example);
}

static const char *kind_of(const struct resource *r)
{
	return r->read_item ? "collection" : "cell";
}

void help_pages_list(struct buf *out)
{
	buf_printf(out, "%-*s%-12s%s\n", NAME_WIDTH, "NAME", "KIND", "SUMMARY");
	for (const struct verb *verb = verbs; verb < verbs + VERBS; verb++)
		if (verb->tool)
			buf_printf(out, "%-*s%-12s%s\n", NAME_WIDTH, verb->name,
			           tool_only_reads((enum verb_id)(verb - verbs)) ? "read" : "write",
			           verb->summary);
	for (const struct resource *r = resources; r->name; r++)
		buf_printf(out, "%-*s%-12s%s.\n", NAME_WIDTH, r->name, kind_of(r), r->summary);
}

json_t *help_pages_list_json(void)
{
	json_t *tools = json_array(), *readable = json_array();

	for (enum verb_id id = 0; id < VERBS; id++)
		if (verbs[id].tool)
			json_array_append_new(tools, json_pack("{s:s, s:s, s:b, s:o}", "name",
			                                       verbs[id].name, "description",
			                                       verbs[id].tool, "mutates",
			                                       !tool_only_reads(id), "input",
			                                       schema_of_input(id)));
	for (const struct resource *r = resources; r->name; r++)
		json_array_append_new(readable,
		                      json_pack("{s:s, s:s, s:s}", "name", r->name, "kind",
		                                kind_of(r), "description", r->summary));
	return json_pack("{s:o, s:o}", "verbs", tools, "resources", readable);
}
