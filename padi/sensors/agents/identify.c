#include "padi/sensors/agents/identify.h"

#include <dirent.h>
#include <time.h>
#include <unistd.h>

#include "padi/base/program.h"
#include "padi/base/text.h"
#include "proto/lib/file.h"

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

	return program_is_same_file(first, second);
}

/* A sandbox may start its program in a session of its own, where that still reads the terminal
 * (bwrap --new-session), and sudo relays the terminal to one. */
static void add_children(struct members *m, pid_t parent, pid_t group)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/task/%d/children", parent, parent);
	AUTO(buf_free) struct buf text = { 0 };
	struct process_stat stat;

	if (file_read(path, MIB, &text) < 0 || process_stat(parent, &stat) < 0)
		return;
	char *at = buf_str(&text);
	for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;)
		if (getpgid(child) != group &&
		    (streq(stat.name, "sudo") || getpgid(child) == getpgid(parent) ||
		     (getsid(child) != stat.session && shares_input(child, parent))))
			add_member(m, child);
}

/* Oldest first. getpgid() spares reading every process's stat. */
static void list_members(pid_t group, struct members *out)
{
	DIR *all = opendir("/proc");

	for (const struct dirent *entry; all && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && getpgid(pid) == group)
			add_member(out, pid);
	}
	if (all)
		closedir(all);
	for (size_t i = 0; i < out->count; i++)
		add_children(out, out->items[i].pid, group);
	qsort(out->items, out->count, sizeof *out->items, by_age);
}

static pid_t read_own_pid(pid_t pid)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/status", pid);
	AUTO(buf_free) struct buf text = { 0 };
	char *at = file_read(path, MIB, &text) < 0 ? NULL : strstr(buf_str(&text), "\nNSpid:");

	for (at = at ? strchr(at, '\t') : NULL; at && *at == '\t';)
		pid = (pid_t)strtol(at, &at, 10);
	return pid;
}

static void read_surroundings(struct identity *who)
{
	AUTO(strv_free) struct strv env = { 0 };

	process_read_strings(who->inner.pid, "environ", PROCESS_STRINGS_MAX, &env);
	for (size_t i = 0; i < env.count; i++) {
		AUTO(freep) char *name = xstrndup(env.items[i], strcspn(env.items[i], "="));

		if (streq(name, "HOME") || word_in(name, who->call.adapter->settings))
			strv_add(&who->env, env.items[i]);
	}
	who->inner_own_pid = read_own_pid(who->inner.pid);
	who->directory = process_directory(who->inner.pid);
	if (!who->directory)
		who->directory = xstrdup("");
}

/* The kernel put the interpreter there if the script can be run by itself. */
static void keep_command(const struct strv *argv, struct identity *who)
{
	const char *script = argv->items[who->call.program_at];
	size_t from = *script == '/' && access(script, X_OK) == 0 ? who->call.program_at : 0;

	for (size_t i = from; i < argv->count; i++)
		strv_add(&who->argv, argv->items[i]);
}

/* The clocks are compared finely, so that every padi arrives at the same millisecond. */
int64_t identify_start_time(struct process p)
{
	struct timespec epoch, boot;

	clock_gettime(CLOCK_REALTIME, &epoch);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	int64_t boot_ns =
	        (epoch.tv_sec - boot.tv_sec) * INT64_C(1000000000) + epoch.tv_nsec - boot.tv_nsec;
	return boot_ns / 1000000 + (int64_t)p.start_ticks * 1000 / sysconf(_SC_CLK_TCK);
}

void identify(pid_t group, struct identity *out)
{
	struct members members = { 0 };
	bool launcher = true;

	list_members(group, &members);
	for (size_t i = 0; i < members.count && launcher; i++) {
		AUTO(strv_free) struct strv argv = { 0 };

		process_read_strings(members.items[i].pid, "cmdline", PROCESS_STRINGS_MAX, &argv);
		struct invocation call = adapter_recognise(&argv, NULL);
		if (!argv.count || !call.adapter)
			continue;
		if (!out->call.adapter) {
			out->call = call;
			out->process = members.items[i];
			keep_command(&argv, out);
		} else if (call.adapter != out->call.adapter ||
		           call.one_shot != out->call.one_shot) {
			continue; /* one that the agent has started */
		}
		out->inner = members.items[i];
		launcher = call.program_at > 0;
	}
	if (out->call.adapter)
		read_surroundings(out);
	else if (members.count)
		out->process = members.items[0];
	out->started_at = identify_start_time(out->process);
}

void identity_follow_date(struct identity *who)
{
	who->started_at = MIN(who->started_at, identify_start_time(who->process));
}

void identity_free(struct identity *who)
{
	strv_free(&who->argv);
	strv_free(&who->env);
	free(who->directory);
	*who = (struct identity){ 0 };
}
