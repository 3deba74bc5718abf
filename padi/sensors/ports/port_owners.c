#include "padi/sensors/ports/port_owners.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/clock.h"

enum { ANCESTORS_MAX = 256 };

struct process_entry {
	struct process process;
	struct process_stat stat;
	struct terminal_root *root;
	bool is_unreadable;
};

struct process_table {
	struct process_entry *all; /* in order of pid */
	size_t count;
};

void port_owners_free(struct port_owners *o)
{
	free(o->roots);
	free(o->ports);
	*o = (struct port_owners){ 0 };
}

int port_owners_by_pid(const void *a, const void *b)
{
	const struct process *x = a, *y = b;

	return (x->pid > y->pid) - (x->pid < y->pid);
}

static void *find_pid(pid_t pid, const void *list, size_t count, size_t size)
{
	return count ? bsearch(&(struct process){ .pid = pid }, list, count, size,
	                       port_owners_by_pid)
	             : NULL;
}

const struct terminal_root *port_owners_find_root(const struct port_owners *o, struct process root)
{
	const struct terminal_root *found =
	        find_pid(root.pid, o->roots, o->root_count, sizeof *found);

	return found && found->process.start_ticks == root.start_ticks ? found : NULL;
}

static struct owned_port *find_port(const struct port_owners *o, uint64_t inode)
{
	return o->port_count ? bsearch(&(struct tcp_listener){ .inode = inode }, o->ports,
	                               o->port_count, sizeof *o->ports, listeners_by_inode)
	                     : NULL;
}

static int read_table(struct process_table *out)
{
	AUTO(process_list_free) struct process_list list = { 0 };
	int rc = process_list_all(&list);

	out->all = xcalloc(list.count + 1, sizeof *out->all);
	for (size_t i = 0; i < list.count; i++) {
		struct process_entry *p = &out->all[out->count];

		if (process_stat(list.pids[i], &p->stat) == 0) {
			p->process = (struct process){ list.pids[i],
				                       .start_ticks = p->stat.start_ticks };
			out->count++;
		}
	}
	qsort(out->all, out->count, sizeof *out->all, port_owners_by_pid);
	return rc;
}

/* The terminal whose session the process, or one of its ancestors, is in. */
static struct terminal_root *root_of(const struct process_entry *p, const struct process_table *t,
                                     const struct port_owners *o)
{
	for (int i = 0; p && i < ANCESTORS_MAX; i++) {
		pid_t session = p->stat.session;
		struct terminal_root *root =
		        find_pid(session, o->roots, o->root_count, sizeof *root);

		if (root) {
			p = find_pid(session, t->all, t->count, sizeof *p);
			return !p || process_same(p->process, root->process) ? root : NULL;
		}
		p = find_pid(p->stat.parent, t->all, t->count, sizeof *p);
	}
	return NULL;
}

static void assign_port(struct owned_port *port, const struct process_entry *p)
{
	if (!port || (port->root && port->holder.start_ticks <= p->process.start_ticks))
		return;
	port->root = p->root->process.pid;
	port->holder = p->process;
	memcpy(port->name, p->stat.name, sizeof port->name);
}

/* Returns false if we may not read the process's descriptors. Only the links are read, because
 * following one could hang on its file's mount. */
static bool scan_descriptors(struct port_owners *o, const struct process_entry *p)
{
	static const char SOCKET[] = "socket:[";
	bool is_readable = true;
	char text[48];

	snprintf(text, sizeof text, "/proc/%d/fd", p->process.pid);
	DIR *descriptors = opendir(text);
	if (!descriptors)
		return errno == ENOENT || errno == ESRCH;
	for (const struct dirent *entry; is_readable && (entry = readdir(descriptors));) {
		ssize_t len = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1);

		is_readable = len >= 0 || errno != EACCES;
		text[MAX(len, 0)] = 0;
		if (starts_with(text, SOCKET))
			assign_port(find_port(o, strtoull(text + strlen(SOCKET), NULL, 10)), p);
	}
	closedir(descriptors);
	return is_readable;
}

static bool may_hold_a_port(const struct port_owners *o, const struct process_entry *p)
{
	struct stat folder;
	char path[32];

	snprintf(path, sizeof path, "/proc/%d", p->process.pid);
	if (stat(path, &folder) < 0)
		return false;
	for (size_t i = 0; i < o->port_count; i++)
		if (!o->ports[i].root && o->ports[i].socket.uid == folder.st_uid)
			return true;
	return false;
}

static int find_owners(struct port_owners *o)
{
	struct process_table t = { 0 };

	o->is_searched = true;
	o->searched_ticks = (uint64_t)(clock_read_ms(CLOCK_BOOTTIME) * sysconf(_SC_CLK_TCK) / 1000);
	int rc = read_table(&t);
	for (struct process_entry *p = t.all; p < t.all + t.count; p++) {
		p->root = p->stat.state == 'Z' ? NULL : root_of(p, &t, o);
		p->is_unreadable = p->root && !scan_descriptors(o, p);
	}
	for (struct process_entry *p = t.all; p < t.all + t.count; p++)
		if (p->is_unreadable && may_hold_a_port(o, p))
			p->root->unreadable = p->process;
	free(t.all);
	return rc;
}

/* Whether the last scan's owners still hold. A process that started after that scan can have got
 * one of its sockets only from a process that the scan saw. */
static bool is_still_valid(const struct port_owners *last, const struct port_owners *o)
{
	for (size_t i = 0; i < o->port_count; i++) {
		const struct owned_port *was = find_port(last, o->ports[i].socket.inode);

		if (!was || (was->root && process_gone(was->holder)))
			return false;
	}
	for (size_t i = 0; i < o->root_count; i++) {
		const struct terminal_root *was = port_owners_find_root(last, o->roots[i].process);

		if (was ? was->unreadable.pid && (o->port_count != last->port_count ||
		                                  process_gone(was->unreadable))
		        : o->roots[i].process.start_ticks <= last->searched_ticks)
			return false;
	}
	return true;
}

int port_owners_scan(struct port_owners *o, const struct port_owners *last)
{
	AUTO(buf_free) struct buf sockets = { 0 };
	int rc = listeners_read(&sockets);

	if (rc < 0 || !sockets.len)
		return rc;
	o->port_count = sockets.len / sizeof(struct tcp_listener);
	o->ports = xcalloc(o->port_count, sizeof *o->ports);
	for (size_t i = 0; i < o->port_count; i++)
		o->ports[i].socket = ((const struct tcp_listener *)sockets.ptr)[i];
	if (!is_still_valid(last, o))
		return find_owners(o);

	o->searched_ticks = last->searched_ticks;
	for (size_t i = 0; i < o->port_count; i++)
		o->ports[i] = *find_port(last, o->ports[i].socket.inode);
	for (size_t i = 0; i < o->root_count; i++) {
		const struct terminal_root *was = port_owners_find_root(last, o->roots[i].process);

		if (was)
			o->roots[i] = *was;
	}
	return 0;
}
