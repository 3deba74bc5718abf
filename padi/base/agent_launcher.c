#include "padi/base/agent_launcher.h"

#include <inttypes.h>

void launcher_free(struct launcher *l)
{
	free(l->command);
	free(l->directory);
	free(l->refusal);
	free(l->hint);
	strv_free(&l->variables);
	strv_free(&l->files);
	*l = (struct launcher){ 0 };
}

struct launcher launcher_dup(const struct launcher *l)
{
	AUTO(strv_free) struct strv fields = launcher_encode(l);

	return launcher_decode(&fields);
}

static void add_field(struct strv *fields, const char *key, const char *text)
{
	if (text)
		strv_take(fields, xasprintf("%s=%s", key, text));
}

struct strv launcher_encode(const struct launcher *l)
{
	struct strv fields = { 0 };

	if (l->started_at)
		strv_take(&fields, xasprintf("started_at=%" PRId64, l->started_at));
	add_field(&fields, "command", l->command);
	add_field(&fields, "omits_program", l->omits_program ? "yes" : NULL);
	add_field(&fields, "uses_aliases", l->uses_aliases ? "yes" : NULL);
	add_field(&fields, "may_search_path", l->may_search_path ? "yes" : NULL);
	add_field(&fields, "may_move", l->allows_chdir ? "yes" : NULL);
	add_field(&fields, "directory", l->directory);
	add_field(&fields, "refusal", l->refusal);
	add_field(&fields, "hint", l->hint);
	for (size_t i = 0; i < l->variables.count; i++)
		add_field(&fields, "variable", l->variables.items[i]);
	for (size_t i = 0; i < l->files.count; i++)
		add_field(&fields, "file", l->files.items[i]);
	return fields;
}

static struct strv get_all(const struct strv *fields, const char *prefix)
{
	struct strv found = { 0 };

	for (size_t i = 0; i < fields->count; i++)
		if (starts_with(fields->items[i], prefix))
			strv_add(&found, fields->items[i] + strlen(prefix));
	return found;
}

struct launcher launcher_decode(const struct strv *fields)
{
	const char *started_at = env_get(fields, "started_at");

	return (struct launcher){ .started_at = started_at ? strtoll(started_at, NULL, 10) : 0,
		                  .command = xstrdup(env_get(fields, "command")),
		                  .omits_program = env_get(fields, "omits_program") != NULL,
		                  .variables = get_all(fields, "variable="),
		                  .uses_aliases = env_get(fields, "uses_aliases") != NULL,
		                  .may_search_path = env_get(fields, "may_search_path") != NULL,
		                  .allows_chdir = env_get(fields, "may_move") != NULL,
		                  .directory = xstrdup(env_get(fields, "directory")),
		                  .files = get_all(fields, "file="),
		                  .refusal = xstrdup(env_get(fields, "refusal")),
		                  .hint = xstrdup(env_get(fields, "hint")) };
}
