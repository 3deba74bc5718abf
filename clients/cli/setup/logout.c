#include "clients/cli/setup/logout.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/endpoint/units.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/process.h"

/* A program may fork while it is being moved. */
enum { ROUNDS = 4, ANCESTORS_MAX = 256 };

char *manager_property(const char *unit, const char *property, struct error *err)
{
	AUTO(buf_free) struct buf out = { 0 };

	if (units_ask("systemctl", WORDS("show", "--value", "--property", property, unit),
	              clock_now_ms() + MANAGER_ANSWER_MS, &out, err) < 0)
		return NULL;
	return xstrndup(buf_str(&out), strcspn(buf_str(&out), "\n"));
}

char *logout_linger_remedy(void)
{
	const struct passwd *user = getpwuid(geteuid());
	AUTO(freep) char *name = user ? xstrdup(user->pw_name) : xasprintf("%u", geteuid());
	AUTO(freep) char *flag = xasprintf("/var/lib/systemd/linger/%s", name);

	return access(flag, F_OK) == 0 ? NULL : xasprintf("loginctl enable-linger %s", name);
}

/* The rest of the first line of /proc/PID/FILE that has the key in it. NULL if there is none. */
static char *process_fact(pid_t pid, const char *file, const char *key)
{
	AUTO(freep) char *path = xasprintf("/proc/%d/%s", pid, file);
	AUTO(buf_free) struct buf text = { 0 };

	buf_byte(&text, '\n');
	file_read(path, MIB, &text);
	const char *at = strstr(buf_str(&text), key);
	return at ? xstrndup(at + strlen(key), strcspn(at + strlen(key), "\n")) : NULL;
}

static bool is_outside(pid_t pid, const char *manager_group)
{
	AUTO(freep) char *legacy = process_fact(pid, "cgroup", ":name=systemd:");
	AUTO(freep) char *unified = process_fact(pid, "cgroup", "\n0::");
	const char *group = unified ? unified : legacy;
	struct process_stat stat;

	return group &&
	       !(starts_with(group, manager_group) && group[strlen(manager_group)] == '/') &&
	       process_stat(pid, &stat) == 0 && stat.state != 'Z';
}

/* The root process of the terminal that pid runs in, by its session or an ancestor's; else 0. */
static pid_t terminal_of(pid_t pid, value *terminals)
{
	struct process_stat stat;

	for (int i = 0; i < ANCESTORS_MAX && pid > 1 && process_stat(pid, &stat) == 0; i++) {
		for (size_t t = 0; t < value_count(terminals); t++)
			if (value_is(value_at(terminals, t), "state", "active") &&
			    value_int(value_at(terminals, t), "pid", -1) == stat.session)
				return stat.session;
		pid = stat.parent;
	}
	return 0;
}

struct strays {
	struct stray {
		pid_t pid, terminal;
	} * items;
	size_t count;
};

static void strays_free(struct strays *s)
{
	free(s->items);
}

static void find_strays(value *terminals, pid_t worker, const char *manager_group,
                        struct strays *out)
{
	DIR *processes = opendir("/proc");

	out->count = 0;
	for (const struct dirent *entry; processes && (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid <= 0 || !is_outside(pid, manager_group))
			continue;
		pid_t terminal = terminal_of(pid, terminals);
		if (!terminal && pid != worker)
			continue;
		out->items = xrealloc(out->items, (out->count + 1) * sizeof *out->items);
		out->items[out->count++] = (struct stray){ pid, terminal };
	}
	if (processes)
		closedir(processes);
}

static bool has_strayed(const struct strays *s, value *terminal)
{
	for (size_t i = 0; i < s->count; i++)
		if (s->items[i].terminal == value_int(terminal, "pid", -1))
			return true;
	return false;
}

/* The kernel lets only root move a process out of a login's scope. The user's manager asks the
 * system's to do it; where there is no bus to ask on, the kernel may still allow it. */
static void move(pid_t pid, const char *service_group)
{
	AUTO(freep) char *number = xasprintf("%d", pid);
	AUTO(freep) char *members = xasprintf("/sys/fs/cgroup%s/cgroup.procs", service_group);
	struct error ignored;

	if (units_ask("busctl",
	              WORDS("call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
	                    "org.freedesktop.systemd1.Manager", "AttachProcessesToUnit", "ssau",
	                    units_service(DAEMON_KEEPER), "", "1", number),
	              clock_now_ms() + MANAGER_ANSWER_MS, NULL, &ignored) == 0)
		return;
	AUTO(closep) int fd = open(members, O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		fd_write_all(fd, bytes_of(number));
}

static int count_strayed(const struct strays *s, value *terminals, struct buf *names)
{
	int count = 0;

	for (size_t t = 0; t < value_count(terminals); t++) {
		value *terminal = value_at(terminals, t);
		if (!has_strayed(s, terminal))
			continue;
		AUTO(freep) char *id = value_strdup(terminal, "id");
		AUTO(freep) char *name = value_strdup(terminal, "name");

		if (names)
			buf_printf(names, name ? "%s%s" : "%s%.8s", count ? ", " : "",
			           name ? name : id);
		count++;
	}
	return count;
}

int logout_find_exposed(struct invocation *in, bool rescue, struct buf *names, struct error *err)
{
	AUTO(freep) char *manager = manager_property(NULL, "ControlGroup", err);
	AUTO(freep)
	char *service =
	        manager ? manager_property(units_service(DAEMON_KEEPER), "ControlGroup", err)
	                : NULL;
	AUTO(message_free) struct message reply = { 0 };
	AUTO(strays_free) struct strays strays = { 0 };

	if (!service || link_call(&in->padi, VERB_LIST, NULL, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *terminals = value_get(reply.body, "terminals");
	pid_t worker = root_holder(&in->endpoint.root, DAEMON_KAVAL);

	find_strays(terminals, worker, manager, &strays);
	int before = count_strayed(&strays, terminals, NULL);
	for (int round = 0; rescue && strays.count && round < ROUNDS; round++) {
		for (size_t i = 0; i < strays.count; i++)
			move(strays.items[i].pid, service);
		find_strays(terminals, worker, manager, &strays);
	}
	int after = count_strayed(&strays, terminals, names);
	return MAX(before - after, 0);
}
