#include "padi/terminal/launcher_migration.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/sensors/launcher/launch_detect.h"
#include "padi/sensors/launcher/manual_resume_hint.h"

/* The command that the terminal was created with. A wake replaces r->command, but leaves argv. The
 * caller frees. */
static char *first_command(const struct record *r)
{
	return r->argv.count ? cmdline_quote(&r->argv)
	                     : xstrdup(r->launch == LAUNCH_SHELL ? r->command : NULL);
}

bool launcher_migration_may_apply(const struct record *r)
{
	if (!r->agent.kind || r->agent.launcher.started_at)
		return false;
	AUTO(freep) char *line = first_command(r);

	return line && !resume_hint_is_bare(line, definitions_find(r->agent.kind));
}

/* Whether the agent has a flag that skips permission checks, which the typed line lacks. People use
 * those in a sandbox, so an alias that added one may have added a sandbox too. */
static bool has_untyped_permission(const struct strv *argv, const char *line)
{
	for (size_t i = 1; i < argv->count; i++)
		if (!strchr(argv->items[i], ' ') && agent_command_is_permission(argv->items[i]) &&
		    !(line && strstr(line, argv->items[i])))
			return true;
	return false;
}

static bool take_first_command(struct record *r, char *line, const struct agent_process *proc,
                               bool is_bare)
{
	struct launch_request request = { .line = line,
		                          .directory = r->start_directory,
		                          .path = (char *)env_get(&r->inherited, "PATH"),
		                          .has_shell = r->launch != LAUNCH_PROGRAM &&
		                                       r->launch != LAUNCH_RUN &&
		                                       r->launch != LAUNCH_WOKEN_RUN };
	struct launch launch = { 0 };

	if (!launch_detect_from_request(&request, proc, !is_bare, &launch))
		return false;
	strv_free(&r->agent.argv);
	r->agent.argv = launch.argv;
	r->agent.launcher = launch.launcher;
	return true;
}

void launcher_migrate(struct record *r, const char *last_line)
{
	struct saved_agent *a = &r->agent;
	struct agent_process proc = { .cli = agent_command_parse(&a->argv, NULL), .argv = a->argv };
	const struct definition *definition = proc.cli.definition;
	AUTO(freep) char *first = first_command(r);

	if (!definition)
		return;
	last_line = last_line && *last_line ? last_line : NULL;
	bool first_is_bare = first && resume_hint_is_bare(first, definition);
	bool last_is_bare = !last_line || resume_hint_is_bare(last_line, definition);
	bool ran_first = first && (!last_line || streq(last_line, first));
	/* If an earlier wake has dropped the launcher, the last line is that wake's. */
	bool was_stripped = first && !first_is_bare && streq_ptr(last_line, r->command);

	if ((ran_first || was_stripped) && take_first_command(r, first, &proc, first_is_bare)) {
		a->launcher.started_at = r->created_at;
		return;
	}
	a->launcher = (struct launcher){ .started_at = r->created_at, .may_search_path = true };
	bool lost_first = (ran_first || was_stripped) && !first_is_bare;

	if (!lost_first && last_is_bare && !has_untyped_permission(&a->argv, last_line))
		return;
	a->launcher.refusal =
	        xstrdup("an older kolu saved it, and did not note whether it ran in a "
	                "sandbox");
	a->launcher.hint = lost_first ? resume_hint_from_line(first, &proc, false) : NULL;
	a->launcher.directory = xstrdup(lost_first ? r->start_directory : NULL);
}
