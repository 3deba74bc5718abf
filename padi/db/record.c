#include "padi/db/record.h"

#include "padi/base/boot.h"

void saved_agent_free(struct saved_agent *a)
{
	free(a->kind);
	free(a->session_id);
	free(a->directory);
	strv_free(&a->argv);
	strv_free(&a->env);
	launcher_free(&a->launcher);
	*a = (struct saved_agent){ 0 };
}

/* The strings and lists that a record owns, for record_free and record_dup. */
#define TEXTS_OF(r)                                                                                \
	{                                                                                          \
		&(r)->name, &(r)->intent, &(r)->parent_id, &(r)->start_directory, &(r)->branch,    \
		        &(r)->command, &(r)->saved.directory, &(r)->agent.kind,                    \
		        &(r)->agent.session_id, &(r)->agent.directory, &(r)->last_agent_command,   \
		        &(r)->notice, &(r)->restart.command                                        \
	}
#define LISTS_OF(r)                                                                                \
	{                                                                                          \
		&(r)->argv, &(r)->env, &(r)->lost_env, &(r)->inherited, &(r)->agent.argv,          \
		        &(r)->agent.env                                                            \
	}

void record_free(struct record *r)
{
	char **texts[] = TEXTS_OF(r);
	struct strv *lists[] = LISTS_OF(r);

	for (size_t i = 0; i < COUNT(texts); i++)
		free(*texts[i]);
	for (size_t i = 0; i < COUNT(lists); i++)
		strv_free(lists[i]);
	launcher_free(&r->agent.launcher);
	saved_program_free(&r->program);
	buf_free(&r->ui_state);
	*r = (struct record){ 0 };
}

void records_free(struct records *list)
{
	for (size_t i = 0; i < list->count; i++)
		record_free(&list->items[i]);
	free(list->items);
	*list = (struct records){ 0 };
}

void records_take(struct records *list, struct record *r)
{
	list->items = xrealloc(list->items, (list->count + 1) * sizeof *list->items);
	list->items[list->count++] = *r;
	*r = (struct record){ 0 };
}

struct record record_dup(const struct record *r)
{
	struct record copy = *r;
	char **texts[] = TEXTS_OF(&copy);
	struct strv *lists[] = LISTS_OF(&copy);

	for (size_t i = 0; i < COUNT(texts); i++)
		*texts[i] = xstrdup(*texts[i]);
	for (size_t i = 0; i < COUNT(lists); i++)
		*lists[i] = strv_copy(lists[i]);
	copy.agent.launcher = launcher_dup(&r->agent.launcher);
	copy.program = saved_program_dup(&r->program);
	copy.ui_state = (struct buf){ 0 };
	buf_add(&copy.ui_state, r->ui_state.ptr, r->ui_state.len);
	return copy;
}

void record_fill_env(struct record *r, const struct strv *values)
{
	AUTO(strv_free) struct strv wanted = r->lost_env;

	r->lost_env = (struct strv){ 0 };
	for (size_t i = 0; i < values->count; i++) {
		env_put(&r->env, values->items[i]);
		env_put(&r->inherited, values->items[i]); /* it may be HOME or SHELL */
	}
	for (size_t i = 0; i < wanted.count; i++)
		if (!env_get(&r->env, wanted.items[i]))
			strv_add(&r->lost_env, wanted.items[i]);
}

char *record_describe_lost_env(const struct record *r)
{
	struct buf text = { 0 };

	if (!r->lost_env.count)
		return NULL;
	buf_puts(&text, "it lacks");
	for (size_t i = 0; i < r->lost_env.count; i++)
		buf_printf(&text, " --env %s,", r->lost_env.items[i]);
	buf_printf(&text, " as %s lost",
	           r->lost_env.count == 1 ? "that value is" : "those values are");
	return buf_str(&text);
}

int32_t record_pid(const struct record *r)
{
	switch (r->life.state) {
	case LIFE_STARTING:
		return 0;
	case LIFE_ACTIVE:
		return r->life.active.process.pid;
	case LIFE_PARKED:
		return r->life.parked.pid;
	case LIFE_EXITED:
		return r->life.exited.pid;
	case LIFE_SLEEPING:
		return r->life.sleeping.pid;
	}
	abort();
}

int64_t record_age_ms(const struct record *r)
{
	return r->life.state == LIFE_ACTIVE ? boot_age_ms(r->life.active.process) : 0;
}

bool record_ended_unseen(const struct record *r)
{
	return r->launch == LAUNCH_RUN && record_ending(r).kind != EXIT_NONE &&
	       !(r->life.state == LIFE_EXITED && r->life.exited.acknowledged) && !r->agent.kind &&
	       !(r->life.state == LIFE_PARKED && r->program.name);
}

struct exit_info record_ending(const struct record *r)
{
	return r->life.state == LIFE_EXITED   ? r->life.exited.exit_info
	       : r->life.state == LIFE_PARKED ? r->life.parked.exit_info
	                                      : (struct exit_info){ EXIT_NONE, 0 };
}

bool record_has_final_screen(const struct record *r)
{
	return r->life.state == LIFE_SLEEPING ||
	       (r->life.state == LIFE_PARKED && r->life.parked.was_asked);
}

bool record_has_shell(const struct record *r)
{
	return r->launch == LAUNCH_SHELL || r->launch == LAUNCH_WOKEN ||
	       r->launch == LAUNCH_WOKEN_RUN;
}

const char *record_shell(const struct record *r)
{
	const char *path = record_has_shell(r) ? env_get(&r->inherited, "SHELL") : NULL;

	return path ? basename(path) : "";
}

const char *record_state_name(const struct record *r)
{
	switch (r->life.state) {
	case LIFE_STARTING:
		return "starting";
	case LIFE_ACTIVE:
		return "active";
	case LIFE_PARKED:
		return "parked";
	case LIFE_EXITED:
		return "exited";
	case LIFE_SLEEPING:
		return "sleeping";
	}
	abort();
}
