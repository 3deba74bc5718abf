#include "padi/sensors/agents/identify.h"

#include <dirent.h>
#include <time.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "proto/base/file.h"

enum { MEMBERS_MAX = 64, STRINGS_MAX = 4 * MIB };

static int by_age(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return a->start_ticks != b->start_ticks ? (a->start_ticks < b->start_ticks ? -1 : 1)
	                                        : a->pid - b->pid;
}

/* Oldest first. getpgid() spares reading every process's stat. */
static size_t list_members(pid_t group, struct process out[static MEMBERS_MAX])
{
	DIR *all = opendir("/proc");
	size_t count = 0;

	for (const struct dirent *entry; all && count < MEMBERS_MAX && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct process_stat stat;

		if (pid > 0 && getpgid(pid) == group && process_stat(pid, &stat) == 0 &&
		    stat.state != 'Z')
			out[count++] =
			        (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
	}
	if (all)
		closedir(all);
	qsort(out, count, sizeof *out, by_age);
	return count;
}

static void read_strings(pid_t pid, const char *file, struct strv *out)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/%s", pid, file);
	AUTO(buf_free) struct buf text = { 0 };

	if (file_read(path, STRINGS_MAX, &text) < 0)
		return;
	const char *start = buf_str(&text);
	/* A program that renames itself pads the rest. */
	while (text.len && !start[text.len - 1])
		text.len--;
	for (const char *at = start; at < start + text.len; at += strlen(at) + 1)
		strv_add(out, at);
}

static void read_surroundings(struct identity *who)
{
	AUTO(strv_free) struct strv env = { 0 };

	read_strings(who->inner.pid, "environ", &env);
	for (size_t i = 0; i < env.count; i++) {
		AUTO(freep) char *name = xstrndup(env.items[i], strcspn(env.items[i], "="));

		if (streq(name, "HOME") || word_in(name, who->call.adapter->settings))
			strv_add(&who->env, env.items[i]);
	}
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
static int64_t start_time(struct process p)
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
	struct process members[MEMBERS_MAX];
	size_t count = list_members(group, members);
	bool launcher = true;

	for (size_t i = 0; i < count && launcher; i++) {
		AUTO(strv_free) struct strv argv = { 0 };

		read_strings(members[i].pid, "cmdline", &argv);
		struct invocation call = adapter_recognise(&argv, NULL);
		if (!call.adapter)
			continue;
		if (!out->call.adapter) {
			out->call = call;
			out->process = members[i];
			keep_command(&argv, out);
		} else if (call.adapter != out->call.adapter ||
		           call.one_shot != out->call.one_shot) {
			continue; /* one that the agent has started */
		}
		out->inner = members[i];
		launcher = call.program_at > 0;
	}
	if (out->call.adapter)
		read_surroundings(out);
	else if (count)
		out->process = members[0];
	out->started_at = start_time(out->process);
}

void identity_follow_date(struct identity *who)
{
	who->started_at = MIN(who->started_at, start_time(who->process));
}

void identity_free(struct identity *who)
{
	strv_free(&who->argv);
	strv_free(&who->env);
	free(who->directory);
	*who = (struct identity){ 0 };
}
