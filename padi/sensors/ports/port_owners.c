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

void port_owners_free(struct port_owners *s)
{
	free(s->roots);
	free(s->ports);
	*s = (struct port_owners){ 0 };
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

const struct terminal_root *port_owners_find_root(const struct port_owners *s, struct process root)
{
	const struct terminal_root *found =
	        find_pid(root.pid, s->roots, s->root_count, sizeof *found);

	return found && found->process.start_ticks == root.start_ticks ? found : NULL;
}

static struct owned_port *find_port(const struct port_owners *s, uint64_t inode)
{
	return s->port_count ? bsearch(&(struct tcp_listener){ .inode = inode }, s->ports,
	                               s->port_count, sizeof *s->ports, listeners_by_inode)
	                     : NULL;
}

static int read_table(struct process_table *out)
{
	AUTO(process_list_free) struct process_list list = { 0 };
	int rc = process_list_all(&list);

	out->all = xcalloc(list.count + 1, sizeof *out->all);
	for (size_t i = 0; i < list.count; i++) {
		struct process_entry *c = &out->all[out->count];

		if (process_stat(list.pids[i], &c->stat) == 0) {
			c->process = (struct process){ list.pids[i],
				                       .start_ticks = c->stat.start_ticks };
			out->count++;
		}
	}
	qsort(out->all, out->count, sizeof *out->all, port_owners_by_pid);
	return rc;
}

/* The terminal whose session the process, or one of its ancestors, is in. */
static struct terminal_root *root_of(const struct process_entry *c, const struct process_table *t,
                                     const struct port_owners *s)
{
	for (int i = 0; c && i < ANCESTORS_MAX; i++) {
		pid_t session = c->stat.session;
		struct terminal_root *root =
		        find_pid(session, s->roots, s->root_count, sizeof *root);

		if (root) {
			c = find_pid(session, t->all, t->count, sizeof *c);
			return !c || process_same(c->process, root->process) ? root : NULL;
		}
		c = find_pid(c->stat.parent, t->all, t->count, sizeof *c);
	}
	return NULL;
}

static void assign_port(struct owned_port *port, const struct process_entry *c)
{
	if (!port || (port->root && port->holder.start_ticks <= c->process.start_ticks))
		return;
	port->root = c->root->process.pid;
	port->holder = c->process;
	memcpy(port->name, c->stat.name, sizeof port->name);
}

/* Returns false if we may not read the process's descriptors. Only the links are read, because
 * following one could hang on its file's mount. */
static bool scan_descriptors(struct port_owners *s, const struct process_entry *c)
{
	static const char SOCKET[] = "socket:[";
	bool is_readable = true;
	char text[48];

	snprintf(text, sizeof text, "/proc/%d/fd", c->process.pid);
	DIR *descriptors = opendir(text);
	if (!descriptors)
		return errno == ENOENT || errno == ESRCH;
	for (const struct dirent *entry; is_readable && (entry = readdir(descriptors));) {
		ssize_t len = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1);

		is_readable = len >= 0 || errno != EACCES;
		text[MAX(len, 0)] = 0;
		if (starts_with(text, SOCKET))
			assign_port(find_port(s, strtoull(text + strlen(SOCKET), NULL, 10)), c);
	}
	closedir(descriptors);
	return is_readable;
}

static bool may_hold_a_port(const struct port_owners *s, const struct process_entry *c)
{
	struct stat folder;
	char path[32];

	snprintf(path, sizeof path, "/proc/%d", c->process.pid);
	if (stat(path, &folder) < 0)
		return false;
	for (size_t i = 0; i < s->port_count; i++)
		if (!s->ports[i].root && s->ports[i].socket.uid == folder.st_uid)
			return true;
	return false;
}

static int find_owners(struct port_owners *s)
{
	struct process_table t = { 0 };

	s->is_searched = true;
	s->searched_ticks = (uint64_t)(clock_read_ms(CLOCK_BOOTTIME) * sysconf(_SC_CLK_TCK) / 1000);
	int rc = read_table(&t);
	for (struct process_entry *c = t.all; c < t.all + t.count; c++) {
		c->root = c->stat.state == 'Z' ? NULL : root_of(c, &t, s);
		c->is_unreadable = c->root && !scan_descriptors(s, c);
	}
	for (struct process_entry *c = t.all; c < t.all + t.count; c++)
		if (c->is_unreadable && may_hold_a_port(s, c))
			c->root->unreadable = c->process;
	free(t.all);
	return rc;
}

/* Whether the last scan's owners still hold. A process that started after that scan can have got
 * one of its sockets only from a process that the scan saw. */
static bool is_still_valid(const struct port_owners *last, const struct port_owners *s)
{
	for (size_t i = 0; i < s->port_count; i++) {
		const struct owned_port *was = find_port(last, s->ports[i].socket.inode);

		if (!was || (was->root && process_gone(was->holder)))
			return false;
	}
	for (size_t i = 0; i < s->root_count; i++) {
		const struct terminal_root *was = port_owners_find_root(last, s->roots[i].process);

		if (was ? was->unreadable.pid && (s->port_count != last->port_count ||
		                                  process_gone(was->unreadable))
		        : s->roots[i].process.start_ticks <= last->searched_ticks)
			return false;
	}
	return true;
}

int port_owners_scan(struct port_owners *s, const struct port_owners *last)
{
	AUTO(buf_free) struct buf sockets = { 0 };
	int rc = listeners_read(&sockets);

	if (rc < 0 || !sockets.len)
		return rc;
	s->port_count = sockets.len / sizeof(struct tcp_listener);
	s->ports = xcalloc(s->port_count, sizeof *s->ports);
	for (size_t i = 0; i < s->port_count; i++)
		s->ports[i].socket = ((const struct tcp_listener *)sockets.ptr)[i];
	if (!is_still_valid(last, s))
		return find_owners(s);

	s->searched_ticks = last->searched_ticks;
	for (size_t i = 0; i < s->port_count; i++)
		s->ports[i] = *find_port(last, s->ports[i].socket.inode);
	for (size_t i = 0; i < s->root_count; i++) {
		const struct terminal_root *was = port_owners_find_root(last, s->roots[i].process);

		if (was)
			s->roots[i] = *was;
	}
	return 0;
}
