#include "clients/cli/setup/survive_logout.h"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "clients/cli/setup/systemctl.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/process.h"

/* Moving takes several rounds, as a program may fork while it is being moved. */
enum { ROUNDS = 4, ANCESTORS_MAX = 256 };

char *logout_linger_remedy(void)
{
	const struct passwd *user = getpwuid(geteuid());
	AUTO(freep) char *name = user ? xstrdup(user->pw_name) : xasprintf("%u", geteuid());
	AUTO(freep) char *flag = xasprintf("/var/lib/systemd/linger/%s", name);

	return access(flag, F_OK) == 0 ? NULL : xasprintf("loginctl enable-linger %s", name);
}

static bool is_outside(pid_t pid, const char *manager_group)
{
	AUTO(freep) char *legacy = process_read_field(pid, "cgroup", ":name=systemd:");
	AUTO(freep) char *unified = process_read_field(pid, "cgroup", "\n0::");
	const char *group = unified ? unified : legacy;
	struct process_stat stat;

	return group &&
	       !(starts_with(group, manager_group) && group[strlen(manager_group)] == '/') &&
	       process_stat(pid, &stat) == 0 && stat.state != 'Z';
}

/* The root process of pid's terminal, found by pid's session or an ancestor's; 0 if none. */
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

struct exposed {
	struct exposed_process {
		pid_t pid, terminal;
	} * items;
	size_t count;
};

static void exposed_free(struct exposed *e)
{
	free(e->items);
}

static void find_exposed(value *terminals, pid_t worker, const char *manager_group,
                         struct exposed *out)
{
	AUTO(process_list_free) struct process_list all = { 0 };

	out->count = 0;
	process_list_all(&all);
	for (size_t i = 0; i < all.count; i++) {
		pid_t pid = all.pids[i];
		if (!is_outside(pid, manager_group))
			continue;
		pid_t terminal = terminal_of(pid, terminals);
		if (!terminal && pid != worker)
			continue;
		out->items = xrealloc(out->items, (out->count + 1) * sizeof *out->items);
		out->items[out->count++] = (struct exposed_process){ pid, terminal };
	}
}

static bool is_exposed(const struct exposed *e, value *terminal)
{
	for (size_t i = 0; i < e->count; i++)
		if (e->items[i].terminal == value_int(terminal, "pid", -1))
			return true;
	return false;
}

/* The kernel lets only root move a process out of a login's scope, so the user's manager asks the
 * system manager to do it. If there is no bus, a direct write to the cgroup may still work. */
static void move_to_service(pid_t pid, const char *service_group)
{
	AUTO(freep) char *number = xasprintf("%d", pid);
	AUTO(freep) char *members = xasprintf("/sys/fs/cgroup%s/cgroup.procs", service_group);
	struct error ignored;

	if (units_run("busctl",
	              WORDS("call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
	                    "org.freedesktop.systemd1.Manager", "AttachProcessesToUnit", "ssau",
	                    units_service(DAEMON_KEEPER), "", "1", number),
	              clock_now_ms() + SYSTEMCTL_MS, NULL, &ignored) == 0)
		return;
	AUTO(closep) int fd = open(members, O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		fd_write_all(fd, bytes_of(number));
}

static int count_exposed(const struct exposed *e, value *terminals, struct buf *names)
{
	int count = 0;

	for (size_t t = 0; t < value_count(terminals); t++) {
		value *terminal = value_at(terminals, t);
		if (!is_exposed(e, terminal))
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

int logout_find_exposed(struct invocation *in, bool move, struct buf *names, struct error *err)
{
	AUTO(freep) char *manager = systemctl_show(NULL, "ControlGroup", err);
	AUTO(freep)
	char *service =
	        manager ? systemctl_show(units_service(DAEMON_KEEPER), "ControlGroup", err) : NULL;
	AUTO(message_free) struct message reply = { 0 };
	AUTO(exposed_free) struct exposed exposed = { 0 };

	if (!service || rpc_call(&in->padi, VERB_LIST, NULL, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *terminals = value_get(reply.body, "terminals");
	pid_t worker = root_holder(&in->endpoint.root, DAEMON_KAVAL);

	find_exposed(terminals, worker, manager, &exposed);
	int before = count_exposed(&exposed, terminals, NULL);
	for (int round = 0; move && exposed.count && round < ROUNDS; round++) {
		for (size_t i = 0; i < exposed.count; i++)
			move_to_service(exposed.items[i].pid, service);
		find_exposed(terminals, worker, manager, &exposed);
	}
	int after = count_exposed(&exposed, terminals, names);
	return MAX(before - after, 0);
}
