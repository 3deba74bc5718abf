#include "padi/turns/agent_program.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/executable.h"
#include "padi/base/program_file.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/launcher/process_chain.h"
#include "padi/terminal/resume_command.h"
#include "proto/endpoint/child.h"

enum { VERSION_MS = 30000, PROCESSES_MAX = 16, COMPLAINT_SIZE = 200 };

struct agent_program agent_program_of(const struct terminal *t)
{
	const struct agent *a = terminal_agent(t);
	struct record copy = record_dup(terminal_record(t));
	struct agent_program p = { a->process, a->started_at, copy.agent,
		                   xstrdup(env_get(&copy.inherited, "PATH")) };

	copy.agent = (struct saved_agent){ 0 };
	record_free(&copy);
	return p;
}

void agent_program_free(struct agent_program *p)
{
	saved_agent_free(&p->saved);
	free(p->default_path);
	*p = (struct agent_program){ 0 };
}

/* NULL if word is, or if it names no file. The caller frees. */
static char *find_script(const struct agent_program *p, const char *word)
{
	const char *directory = resume_directory(&p->saved);

	if (!word || *word == '/')
		return xstrdup(word);
	return directory ? xasprintf("%s/%s", directory, word) : NULL;
}

/* NULL if it is missing. The caller frees. As in resume_check.c, a program that has left its path
 * is looked for by its name. */
static char *find_command(const struct agent_program *p, const struct strv *env)
{
	const struct saved_agent *a = &p->saved;
	const char *path = env_get(env, "PATH") ? env_get(env, "PATH") : p->default_path;
	const char *directory = resume_directory(a) ? resume_directory(a) : "/";
	struct agent_invocation call = agent_command_parse(&a->argv, NULL);

	if (!call.definition || a->launcher.omits_program)
		return NULL;
	const char *word = a->argv.items[call.program_at];
	char *file =
	        call.program_at ? find_script(p, word) : executable_find(word, path, directory);

	if (file && access(file, F_OK) == 0)
		return file;
	free(file);
	return a->launcher.may_search_path
	               ? executable_find(call.definition->program, path, directory)
	               : NULL;
}

/* Returns whether the process runs `command` itself. */
static bool read_process(pid_t pid, const char *command, struct agent_program_reading *out)
{
	AUTO(freep) char *running = xasprintf("/proc/%d/exe", pid);
	AUTO(freep) char *path = process_read_link(pid, "exe");
	const char *suffix = path ? strrchr(path, ' ') : NULL;

	/* An installer moves the old file aside or unlinks it, and the kernel then says this. */
	if (streq_ptr(suffix, " (deleted)"))
		out->is_replaced |= !starts_with(path, "/memfd:");
	else if (path)
		strv_add(&out->paths, path);
	return executable_is_same(running, command);
}

/* Read the agent's own native programs: its process, or the children that a script has started as
 * the same agent. Returns whether one of them is `command`. */
static bool read_processes(const struct agent_program *p, const char *command,
                           struct agent_program_reading *out)
{
	AUTO(process_list_free) struct process_list children = { 0 };
	bool runs_command = false;

	process_list_descendants(p->process.pid, PROCESSES_MAX, &children);
	for (size_t i = 0; i <= children.count; i++) {
		pid_t pid = i ? children.pids[i - 1] : p->process.pid;
		AUTO(strv_free) struct strv argv = { 0 };
		AUTO(freep) char *path = process_read_link(pid, "exe");

		process_read_strings(pid, "cmdline", PROCESS_STRINGS_MAX, &argv);
		struct agent_invocation call = agent_command_parse(&argv, NULL);

		if (!path || !call.definition || call.program_at ||
		    !streq_ptr(call.definition->kind, p->saved.kind) ||
		    getpgid(pid) != getpgid(p->process.pid))
			continue;
		/* A script that has set its title looks native, but its interpreter is not the
		 * agent. */
		path[strcspn(basename(path), " ") + (size_t)(basename(path) - path)] = 0;
		if (!agent_command_is_interpreter(path))
			runs_command |= read_process(pid, command, out);
	}
	return runs_command;
}

static void trace(const struct agent_program *p, const char *path, bool is_running,
                  struct agent_program_reading *out)
{
	size_t from = out->paths.count;

	if (path)
		program_file_trace(path, &out->paths);
	for (size_t i = from; i < out->paths.count && !is_running; i++)
		out->is_newer |= program_file_is_newer(out->paths.items[i], p->started_at);
}

/* A version manager's shim may be a link to the manager, whose updates are not the agent's. */
static bool is_version_manager(const char *command)
{
	AUTO(freep) char *file = command ? realpath(command, NULL) : NULL;

	return file && (process_chain_is_runner(file) || streq(basename(file), "volta-shim"));
}

void agent_program_read(const struct agent_program *p, struct agent_program_reading *out)
{
	AUTO(strv_free) struct strv env = { 0 }, argv = { 0 };

	process_read_strings(p->process.pid, "environ", PROCESS_STRINGS_MAX, &env);
	process_read_strings(p->process.pid, "cmdline", PROCESS_STRINGS_MAX, &argv);
	size_t script_at = argv.count ? agent_command_program_at(&argv) : 0;
	AUTO(freep) char *found = find_command(p, &env);
	const char *command = is_version_manager(found) ? NULL : found;
	AUTO(freep)
	char *script =
	        script_at && *argv.items[script_at] == '/' ? xstrdup(argv.items[script_at]) : NULL;
	bool runs_command = read_processes(p, command, out);

	trace(p, command, runs_command, out);
	trace(p, script, false, out);
	int64_t of_command = program_file_identity(command),
	        of_script = program_file_identity(script);

	/* A script that is the command adds nothing, so a title may come to hide it. */
	out->identity = 1 + of_command / 2 + (of_script == of_command ? 0 : of_script / 4);
}

static int ask_version(const struct agent_program *p, const char *command, const struct strv *env,
                       struct error *err)
{
	bool has_interpreter =
	        agent_command_program_at(&p->saved.argv) && access(command, X_OK) < 0;
	const char *const *words = WORDS(p->saved.argv.items[0], command, "--version");
	AUTO(child_result_free) struct child_result result = { 0 };
	char complaint[COMPLAINT_SIZE];
	int rc = child_run(&(struct child_request){ .argv = words + !has_interpreter,
	                                            .env = env,
	                                            .directory = resume_directory(&p->saved),
	                                            .ends_with_us = true,
	                                            .timeout_ms = VERSION_MS,
	                                            .output_max = MIB },
	                   &result);

	if (rc == 0 && !result.status)
		return 0;
	if (rc < 0)
		return FAIL(err, ERR_BAD_PROGRAM, "`%.500s --version` fails: %s", command,
		            strerror(-rc));
	TEXT_SET_LINE(complaint, buf_str(&result.err));
	return FAIL(err, ERR_BAD_PROGRAM, "`%.500s --version` ends with status %d%s%s", command,
	            result.status, *complaint ? ": " : "", complaint);
}

int agent_program_check(const struct agent_program *p, const struct strv *env, bool runs,
                        struct error *err)
{
	const struct saved_agent *a = &p->saved;
	AUTO(freep) char *command = find_command(p, env);
	size_t program_at = agent_command_program_at(&a->argv);
	const char *word = a->argv.items[program_at];
	AUTO(freep) char *runner = a->launcher.command ? xstrdup(a->launcher.command) : NULL;

	if (runner)
		runner[strcspn(runner, " ")] = 0;
	/* The launcher finds it: it is inside a sandbox, or npx fetches it. */
	if (!command &&
	    (!a->launcher.may_search_path || (runner && process_chain_is_runner(runner))))
		return 0;
	if (!command)
		return FAIL(err, ERR_BAD_PROGRAM, "%.500s is missing", word);
	if (!program_at && program_file_check(command, err) < 0)
		return -1;
	return runs ? ask_version(p, command, env, err) : 0;
}
