#include "padi/terminal/resume_check.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/executable.h"
#include "padi/base/program_file.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/resume/program_start.h"
#include "padi/terminal/conversation_copy.h"
#include "padi/terminal/launcher_migration.h"
#include "padi/terminal/private.h"
#include "padi/terminal/wake_command.h"
#include "proto/screen/screen.h"

struct resume_check {
	struct record record;
	char *last_line, *caller_path; /* each may be NULL */
	char *folder;                  /* to add to the terminal's PATH; may be NULL */
	char *changed;                 /* a file of the saved program's command; may be NULL */
	bool follows_report;
	job_done *done;
	void *context;
};

/* Refuse a launcher whose files have changed. */
static void check_files(struct launcher *l)
{
	for (size_t i = 0; i < l->files.count && !l->refusal; i++) {
		struct stat st;

		if (stat(l->files.items[i], &st) < 0 ||
		    program_file_changed_after(&st, l->started_at))
			l->refusal = xasprintf(
			        "%s has changed since it set up the sandbox, perhaps from "
			        "inside; check it first",
			        l->files.items[i]);
	}
}

static bool is_gone(const char *word)
{
	return *word == '/' && access(word, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* Whether the program is gone, or is a script whose interpreter is gone. */
static bool cannot_run(const char *word)
{
	AUTO(freep) char *script = *word == '/' ? executable_read_script(word) : NULL;
	char *interpreter = script ? script + 2 + strspn(script + 2, " \t") : NULL;

	if (!interpreter)
		return is_gone(word);
	interpreter[strcspn(interpreter, " \t\n")] = 0;
	return is_gone(interpreter);
}

/* An update may have renamed the versioned folder that the agent ran from. Then use its bare name,
 * which the shell looks up as it did for the user. */
static void replace_moved(struct saved_agent *a)
{
	struct agent_invocation call = agent_command_parse(&a->argv, NULL);
	struct strv argv = { 0 };

	if (!call.definition || !a->launcher.may_search_path)
		return;
	char *first = a->argv.items[0], *program = a->argv.items[call.program_at];
	size_t rest = call.program_at + 1;

	if (call.program_at ? is_gone(program) : cannot_run(program)) {
		bool was_fetched = strstr(program, "/_npx/");

		if (was_fetched)
			strv_add(&argv, "npx");
		strv_add(&argv, was_fetched && call.definition->package ? call.definition->package
		                                                        : call.definition->program);
	} else if (is_gone(first)) {
		strv_add(&argv, basename(first));
		rest = 1;
	} else {
		return;
	}
	strv_add_all(&argv, a->argv.items + rest);
	strv_free(&a->argv);
	a->argv = argv;
	a->launcher.uses_aliases &= a->launcher.command != NULL;
}

/* The PATH that the terminal was created with may name the old folder, and the caller's the new. */
static char *find_new_folder(const struct resume_check *c)
{
	const struct saved_agent *a = &c->record.agent;
	const char *name = a->argv.items[0];

	if (strchr(name, '/') || !a->launcher.may_search_path)
		return NULL;
	AUTO(freep) char *known = executable_find(name, env_get(&c->record.inherited, "PATH"), "/");
	AUTO(freep) char *file = known ? NULL : executable_find(name, c->caller_path, "/");

	return file ? xstrndup(file, (size_t)(strrchr(file, '/') - file)) : NULL;
}

static int check(void *context, struct error *err)
{
	struct resume_check *c = context;
	struct saved_agent *a = &c->record.agent;

	if (c->follows_report)
		c->changed = program_start_find_changed(&c->record.program.start);
	if (!a->kind || !a->argv.count)
		return 0;
	if (conversation_copy_restore(&c->record, err) < 0)
		return -1;
	if (!a->launcher.started_at)
		launcher_migrate(&c->record, c->last_line);
	check_files(&a->launcher);
	if (a->launcher.refusal)
		return 0;
	replace_moved(a);
	c->folder = find_new_folder(c);
	return 0;
}

static void apply(struct resume_check *c, struct record *r)
{
	struct saved_agent old = r->agent;
	const char *path = env_get(&r->inherited, "PATH");

	if (c->changed && r->program.name && !r->program.refusal)
		r->program.refusal = xasprintf("%s has changed since you started it", c->changed);
	/* Another agent may have been started there meanwhile. */
	if (!old.kind || old.process.pid != c->record.agent.process.pid)
		return;
	r->agent = c->record.agent;
	c->record.agent = old;
	if (c->folder && path) {
		AUTO(freep) char *longer = xasprintf("%s:%s", path, c->folder);

		env_set(&r->inherited, "PATH", longer);
	}
}

static void on_checked(void *context, const struct error *err)
{
	struct resume_check *c = context;
	struct terminal *t = terminal_find(c->record.id);

	if (t)
		apply(c, &t->record);
	c->done(c->context, err);
	record_free(&c->record);
	free(c->last_line);
	free(c->caller_path);
	free(c->folder);
	free(c->changed);
	free(c);
}

void resume_check(const struct record *r, struct bytes screen, const struct strv *caller,
                  job_done *done, void *context)
{
	struct resume_check *c = xcalloc(1, sizeof *c);
	struct screen_head head;

	*c = (struct resume_check){ .record = record_dup(r),
		                    .caller_path = xstrdup(env_get(caller, "PATH")),
		                    .follows_report = wake_command_follows_report(r),
		                    .done = done,
		                    .context = context };
	if (screen_head_read(screen, &head) == 0)
		c->last_line =
		        cmdline_from_mark(screen_metadata_text(screen, &head, SCREEN_COMMAND_LINE));
	job_spawn(check, on_checked, c);
}
