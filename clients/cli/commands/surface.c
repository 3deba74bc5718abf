/* `kolu surface`: the tools and resources of MCP, for a shell. It has exit statuses of its own. */
#include <unistd.h>

#include "clients/cli/surface/help_pages.h"
#include "clients/cli/surface/input.h"
#include "clients/common/output.h"
#include "clients/surface/follow.h"
#include "clients/surface/tool.h"
#include "proto/lib/fd.h"

enum { EXIT_REFUSED = 1, EXIT_BAD_INPUT = 2, EXIT_UNREACHABLE = 3 };

static int complain(int status, const char *message)
{
	output_complaint("%s", message);
	return status;
}

static void print(const json_t *json, bool indented)
{
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, json, indented);
	buf_byte(&text, '\n');
	output_write(buf_bytes(&text));
}

static int print_refusal(const json_t *refusal)
{
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, refusal, false);
	buf_byte(&text, '\n');
	fd_write_all(STDERR_FILENO, buf_bytes(&text));
	return EXIT_REFUSED;
}

static int run_tool(struct invocation *in, enum verb_id tool, struct error *err)
{
	AUTO(json_decrefp)
	json_t *input =
	        input_from_words(tool, in->words.items + 1, endpoint_kolu(&in->endpoint), err);

	if (!input)
		return err->kind == ERR_UNKNOWN_FLAG ? -1 : complain(EXIT_BAD_INPUT, err->message);
	AUTO(json_decrefp) json_t *out = tool_check(tool, input);
	/* A blank field is a refusal of the tool, not bad input. */
	if (json_has(out, "kind", "blank-field"))
		return print_refusal(out);
	if (out)
		return complain(EXIT_BAD_INPUT, json_string_value(json_object_get(out, "message")));
	if (rpc_open(&in->padi, err) < 0)
		return complain(EXIT_UNREACHABLE, err->message);
	/* A refusal leaves the connection open. */
	if (tool_call(&in->padi, tool, input, &out) < 0)
		return in->padi.fd >= 0
		               ? print_refusal(out)
		               : complain(EXIT_UNREACHABLE,
		                          json_string_value(json_object_get(out, "message")));
	print(tool_is_bare(tool) ? json_object_get(out, "value") : out, isatty(STDOUT_FILENO));
	return 0;
}

static void print_resource(const json_t *json, bool indented)
{
	AUTO(json_decrefp)
	json_t *absent = json_pack("{s:b, s:s}", "present", false, "why", "absent");

	print(json_is_null(json) ? absent : json, indented);
}

static void on_changed(const struct follower *f UNUSED, size_t index UNUSED, json_t *now,
                       bool first)
{
	print_resource(now, false);
	if (first)
		output_exit_when_pipe_closes();
}

static int fail_unknown_resource(const char *name, struct error *err)
{
	AUTO(buf_free) struct buf known = { 0 };

	for (const struct resource *r = resources; r->name; r++)
		buf_printf(&known, "%s%s", known.len ? ", " : "", r->name);
	return FAIL(err, ERR_USAGE, "there is no cell or collection '%.80s'; there are %s", name,
	            buf_str(&known));
}

/* words are those after the verb. */
static int read_address(const char *kolu, bool keys, const struct strv *words, struct address *out,
                        struct error *err)
{
	if (!words->count)
		return FAIL(err, ERR_USAGE, "usage: %s surface %s", kolu,
		            keys ? "keys COLLECTION" : "get CELL, or get COLLECTION KEY");
	const struct resource *r = resource_find(words->items[0]);
	if (!r)
		return fail_unknown_resource(words->items[0], err);
	size_t wanted = r->read_item && !keys ? 2 : 1;
	if (keys && !r->read_item)
		return FAIL(err, ERR_USAGE, "%s is a cell, which has no keys; use `get %s`",
		            r->name, r->name);
	if (words->count < wanted)
		return FAIL(err, ERR_USAGE, "%s is a collection: use `get %s KEY`, or `keys %s`",
		            r->name, r->name, r->name);
	if (words->count > wanted)
		return FAIL(err, ERR_USAGE, "unexpected argument '%.80s'", words->items[wanted]);
	*out = (struct address){ r, wanted == 2 ? xstrdup(words->items[1]) : NULL };
	return 0;
}

/* Collect the words after get, keys or list. follows is NULL where --follow is not allowed. */
static int take_words(const struct invocation *in, struct strv *bare, bool *follows,
                      struct error *err)
{
	bool flags_over = false;

	for (char **word = in->words.items + 1; *word; word++) {
		if (flags_over || **word != '-')
			strv_add(bare, *word);
		else if (streq(*word, "--"))
			flags_over = true;
		else if (follows && streq(*word, "--follow"))
			*follows = true;
		else
			return FAIL(err, ERR_USAGE, "unknown flag %.80s; see `%s surface --help`",
			            *word, endpoint_kolu(&in->endpoint));
	}
	return 0;
}

static int run_read(struct invocation *in, bool keys, struct error *err)
{
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(address_free) struct address address = { 0 };
	struct follower follower = { .addresses = &address, .count = 1, .changed = on_changed };
	bool follows = false;

	if (take_words(in, &words, &follows, err) < 0)
		return -1;
	if (read_address(endpoint_kolu(&in->endpoint), keys, &words, &address, err) < 0)
		return complain(EXIT_BAD_INPUT, err->message);
	if (rpc_open(&in->padi, err) < 0)
		return complain(EXIT_UNREACHABLE, err->message);
	AUTO(json_decrefp) json_t *json = follows ? NULL : resource_read(&in->padi, &address, err);
	if (json) {
		print_resource(json, isatty(STDOUT_FILENO));
		return 0;
	}
	if (follows)
		follow(&in->padi, &follower, err);
	json_decref(follower.seen);
	if (!value_is(in->padi.refusal.error, "kind", error_kind_name(err->kind)))
		return complain(EXIT_UNREACHABLE, err->message);
	json = tool_refusal(&in->padi, err);
	return print_refusal(json);
}

static int run_list(const struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(buf_free) struct buf table = { 0 };

	if (take_words(in, &words, NULL, err) < 0)
		return -1;
	if (words.count)
		return complain(EXIT_BAD_INPUT, "list takes no arguments");
	if (flag_value(in, "json")) {
		AUTO(json_decrefp) json_t *json = help_pages_list_json();

		print(json, isatty(STDOUT_FILENO));
	} else {
		help_pages_list(&table);
		output_write(buf_bytes(&table));
	}
	return 0;
}

static enum verb_id tool_named(const struct invocation *in)
{
	return in->words.count ? tool_find(in->words.items[0]) : VERBS;
}

static void help(const struct invocation *in, struct buf *out)
{
	if (tool_named(in) < VERBS)
		help_pages_tool(tool_named(in), out);
	else
		help_pages_overview(out);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(buf_free) struct buf page = { 0 };

	if (!in->words.count) {
		help_pages_overview(&page);
		fd_write_all(STDERR_FILENO, buf_bytes(&page));
		return 1;
	}
	const char *verb = in->words.items[0];
	if (tool_named(in) < VERBS)
		return run_tool(in, tool_named(in), err);
	if (streq(verb, "get") || streq(verb, "keys"))
		return run_read(in, streq(verb, "keys"), err);
	if (streq(verb, "list"))
		return run_list(in, err);
	return FAIL(err, ERR_USAGE, "unknown %s '%.80s'; see `%s surface --help`",
	            *verb == '-' ? "flag" : "verb", verb, endpoint_kolu(&in->endpoint));
}

static bool takes_value(const struct invocation *in, const char *flag)
{
	return tool_named(in) < VERBS && input_flag_takes_value(tool_named(in), flag);
}

COMMAND(surface, GROUP_AGENTS, 80) = {
	.words = { "VERB [FIELDS]", .max = WORDS_ANY },
	.summary = "Call a tool of the MCP server from a shell, with JSON in and out",
	.details = "`kolu surface --help` lists the verbs, each with an example.",
	.example = "kolu surface screen_text build --tail 20",
	.flags = FLAGS({ .name = "json",
	                 .help = "print `list` as JSON; all else is JSON already" }),
	.own_flag_takes_value = takes_value,
	.help = help,
	.endpoint_status = EXIT_UNREACHABLE,
	.run = run,
};
