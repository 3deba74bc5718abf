#include "padi/sensors/agents/agent_process.h"

#include <time.h>
#include <unistd.h>

#include "padi/base/executable.h"
#include "padi/base/text.h"

enum { MEMBERS_MAX = 64 };

static int by_age(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return a->start_ticks != b->start_ticks ? (a->start_ticks < b->start_ticks ? -1 : 1)
	                                        : a->pid - b->pid;
}

struct members {
	struct process items[MEMBERS_MAX];
	size_t count;
};

static void add_member(struct members *m, pid_t pid)
{
	struct process_stat stat;

	if (m->count < MEMBERS_MAX && process_stat(pid, &stat) == 0 && stat.state != 'Z')
		m->items[m->count++] =
		        (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
}

static bool shares_input(pid_t a, pid_t b)
{
	AUTO(freep) char *first = xasprintf("/proc/%d/fd/0", a);
	AUTO(freep) char *second = xasprintf("/proc/%d/fd/0", b);

	return executable_is_same(first, second);
}

/* Add the children that have left the group but still use the terminal: a sandbox may start its
 * program in a new session (bwrap --new-session), and sudo relays the terminal to one. */
static void add_children(struct members *m, pid_t parent, pid_t group)
{
	AUTO(process_list_free) struct process_list children = { 0 };
	struct process_stat stat;

	process_list_children(parent, &children);
	if (!children.count || process_stat(parent, &stat) < 0)
		return;
	for (size_t i = 0; i < children.count; i++) {
		pid_t child = children.pids[i];

		if (getpgid(child) != group &&
		    (streq(stat.name, "sudo") || getpgid(child) == getpgid(parent) ||
		     (getsid(child) != stat.session && shares_input(child, parent))))
			add_member(m, child);
	}
}

/* Oldest first. getpgid() is much cheaper than reading every process's stat file. */
static void list_members(pid_t group, struct members *out)
{
	AUTO(process_list_free) struct process_list all = { 0 };

	process_list_all(&all);
	for (size_t i = 0; i < all.count; i++)
		if (getpgid(all.pids[i]) == group)
			add_member(out, all.pids[i]);
	for (size_t i = 0; i < out->count; i++)
		add_children(out, out->items[i].pid, group);
	qsort(out->items, out->count, sizeof *out->items, by_age);
}

static void read_inner(struct agent_process *proc)
{
	AUTO(strv_free) struct strv env = { 0 };

	process_read_strings(proc->inner.pid, "environ", PROCESS_STRINGS_MAX, &env);
	for (size_t i = 0; i < env.count; i++) {
		AUTO(freep) char *name = env_name_dup(env.items[i]);

		if (streq(name, "HOME") || word_in(name, proc->cli.definition->settings))
			strv_add(&proc->env, env.items[i]);
	}
	proc->namespace_pid = process_namespace_pid(proc->inner.pid);
	proc->directory = process_directory(proc->inner.pid);
	if (!proc->directory)
		proc->directory = xstrdup("");
}

/* If the script is executable, the kernel added the interpreter, so it is left out. */
static void copy_argv(const struct strv *argv, struct agent_process *proc)
{
	const char *script = argv->items[proc->cli.program_at];
	size_t from = *script == '/' && access(script, X_OK) == 0 ? proc->cli.program_at : 0;

	strv_add_all(&proc->argv, argv->items + from);
}

/* The clocks are subtracted in nanoseconds, so that every padi computes the same millisecond. */
int64_t agent_process_start_time(struct process p)
{
	struct timespec epoch, boot;

	clock_gettime(CLOCK_REALTIME, &epoch);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	int64_t boot_ns =
	        (epoch.tv_sec - boot.tv_sec) * INT64_C(1000000000) + epoch.tv_nsec - boot.tv_nsec;
	return boot_ns / 1000000 + (int64_t)p.start_ticks * 1000 / sysconf(_SC_CLK_TCK);
}

void agent_process_find(pid_t group, struct agent_process *out)
{
	struct members members = { 0 };
	bool is_wrapper = true;

	list_members(group, &members);
	for (size_t i = 0; i < members.count && is_wrapper; i++) {
		AUTO(strv_free) struct strv argv = { 0 };

		bool is_retitled = process_read_strings(members.items[i].pid, "cmdline",
		                                        PROCESS_STRINGS_MAX, &argv);
		struct agent_invocation cli = agent_command_parse(&argv, NULL);
		if (!cli.definition)
			continue;
		if (!out->cli.definition) {
			out->cli = cli;
			out->outer = members.items[i];
			/* A title, such as kimi-code, need not be the name of a command. */
			if (is_retitled && argv.count == 1)
				text_set(argv.items, cli.definition->program);
			copy_argv(&argv, out);
		} else if (cli.definition != out->cli.definition ||
		           cli.one_shot != out->cli.one_shot) {
			continue; /* another agent, which the first has started */
		}
		out->inner = members.items[i];
		is_wrapper = cli.program_at > 0;
	}
	if (out->cli.definition)
		read_inner(out);
	else if (members.count)
		out->outer = members.items[0];
	out->started_at = agent_process_start_time(out->outer);
}

void agent_process_free(struct agent_process *proc)
{
	strv_free(&proc->argv);
	strv_free(&proc->env);
	free(proc->directory);
	*proc = (struct agent_process){ 0 };
}
