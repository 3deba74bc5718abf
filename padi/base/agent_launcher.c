#include "padi/base/agent_launcher.h"

#include "padi/base/key_values.h"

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

struct strv launcher_encode(const struct launcher *l)
{
	struct strv fields = { 0 };

	key_values_add_int(&fields, "started_at", l->started_at);
	key_values_add(&fields, "command", l->command);
	key_values_add(&fields, "omits_program", l->omits_program ? "yes" : NULL);
	key_values_add(&fields, "uses_aliases", l->uses_aliases ? "yes" : NULL);
	key_values_add(&fields, "may_search_path", l->may_search_path ? "yes" : NULL);
	key_values_add(&fields, "may_move", l->allows_chdir ? "yes" : NULL);
	key_values_add(&fields, "directory", l->directory);
	key_values_add(&fields, "refusal", l->refusal);
	key_values_add(&fields, "hint", l->hint);
	key_values_add_all(&fields, "variable", &l->variables);
	key_values_add_all(&fields, "file", &l->files);
	return fields;
}

struct launcher launcher_decode(const struct strv *fields)
{
	return (struct launcher){ .started_at = key_values_int(fields, "started_at"),
		                  .command = xstrdup(env_get(fields, "command")),
		                  .omits_program = env_get(fields, "omits_program") != NULL,
		                  .variables = key_values_all(fields, "variable"),
		                  .uses_aliases = env_get(fields, "uses_aliases") != NULL,
		                  .may_search_path = env_get(fields, "may_search_path") != NULL,
		                  .allows_chdir = env_get(fields, "may_move") != NULL,
		                  .directory = xstrdup(env_get(fields, "directory")),
		                  .files = key_values_all(fields, "file"),
		                  .refusal = xstrdup(env_get(fields, "refusal")),
		                  .hint = xstrdup(env_get(fields, "hint")) };
}
