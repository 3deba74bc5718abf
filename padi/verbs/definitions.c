/* agent_definitions: the agents that padi knows, and the mistakes in the user's files. */
#include "padi/base/definitions.h"

#include "padi/verbs/handlers.h"
#include "proto/agents/builtin.h"

static void add_sources(const struct definition *d, struct pack *out)
{
	bool has_files = row_rules_have(&d->pid_file.rules, ACTION_STATE, NULL) ||
	                 row_rules_have(&d->transcript.rules, ACTION_STATE, NULL) ||
	                 d->reader == READER_OPENCODE;

	pack_list(out, "sources");
	if (d->app)
		pack_str(out, NULL, "status");
	if (pattern_rules_have(&d->title, RULE_WORKING) ||
	    pattern_rules_have(&d->title, RULE_AWAITING) ||
	    pattern_rules_have(&d->title, RULE_WAITING))
		pack_str(out, NULL, "title");
	if (has_files)
		pack_str(out, NULL, "files");
	if (d->needs_polling || pattern_rules_have(&d->screen, RULE_MENU))
		pack_str(out, NULL, "screen");
	pack_end(out);
}

static void add_definition(const struct definition *d, bool with_text, struct pack *out)
{
	pack_map(out, NULL);
	pack_str(out, "kind", d->kind);
	pack_str(out, "name", d->name ? d->name : d->kind);
	pack_str(out, "program", d->program);
	pack_str(out, "file", d->file);
	pack_bool(out, "overrides", d->file && builtin_definition_find(d->kind));
	add_sources(d, out);
	pack_bool(out, "transcript", d->transcript.path);
	pack_str(out, "resume", d->syntax.resume);
	if (with_text)
		pack_str(out, "text", d->text);
	pack_end(out);
}

static void answer(void *context)
{
	struct call *call = context;
	AUTO(freep) char *kind = value_strdup(call->args, "kind"), *folder = catalog_folder();
	const struct catalog *all = definitions_get();
	AUTO(strv_free) struct strv kinds = { 0 };
	AUTO(pack_free) struct pack out = { 0 };

	for (size_t i = 0; i < all->count; i++)
		if (!kind || streq(kind, all->items[i]->kind))
			strv_add(&kinds, all->items[i]->kind);
	if (kind && !kinds.count) {
		call_fail(call, ERR_BAD_ARGUMENT,
		          "no agent of the kind '%.60s' is defined; `kolu agents` lists them",
		          kind);
		return;
	}
	strv_sort(&kinds);
	pack_list(&out, "agents");
	for (size_t i = 0; i < kinds.count; i++)
		add_definition(catalog_find(all, kinds.items[i]), kind, &out);
	pack_end(&out);
	pack_str(&out, "folder", folder);
	pack_strv(&out, "problems", definitions_problems());
	call_reply(call, &out);
}

void verb_definitions(struct call *call)
{
	definitions_refresh(answer, call);
}
