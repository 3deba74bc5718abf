#include "padi/sensors/ports/survey.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/clock.h"

enum { ANCESTORS_MAX = 256 };

struct candidate {
	struct process process;
	struct process_stat stat;
	struct surveyed_root *root;
	bool is_hidden;
};

struct table {
	struct candidate *all; /* in order of pid */
	size_t count;
};

void survey_free(struct survey *s)
{
	free(s->roots);
	free(s->ports);
	*s = (struct survey){ 0 };
}

int survey_by_pid(const void *a, const void *b)
{
	const struct process *x = a, *y = b;

	return (x->pid > y->pid) - (x->pid < y->pid);
}

static void *find_pid(pid_t pid, const void *list, size_t count, size_t size)
{
	return count ? bsearch(&(struct process){ .pid = pid }, list, count, size, survey_by_pid)
	             : NULL;
}

const struct surveyed_root *survey_find_root(const struct survey *s, struct process root)
{
	const struct surveyed_root *found =
	        find_pid(root.pid, s->roots, s->root_count, sizeof *found);

	return found && found->process.start_ticks == root.start_ticks ? found : NULL;
}

static struct surveyed_port *find_port(const struct survey *s, uint64_t inode)
{
	return s->port_count ? bsearch(&(struct listening){ .inode = inode }, s->ports,
	                               s->port_count, sizeof *s->ports, listeners_by_inode)
	                     : NULL;
}

static int read_table(struct table *out)
{
	struct buf all = { 0 };
	DIR *proc = opendir("/proc");

	if (!proc)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(proc));) {
		struct candidate c = { .process.pid = (pid_t)strtol(entry->d_name, NULL, 10) };

		if (c.process.pid <= 0 || process_stat(c.process.pid, &c.stat) < 0)
			continue;
		c.process.start_ticks = c.stat.start_ticks;
		buf_add(&all, &c, sizeof c);
	}
	closedir(proc);
	*out = (struct table){ (struct candidate *)all.ptr, all.len / sizeof *out->all };
	if (out->count)
		qsort(out->all, out->count, sizeof *out->all, survey_by_pid);
	return 0;
}

static struct surveyed_root *root_of(const struct candidate *c, const struct table *t,
                                     const struct survey *s)
{
	for (int i = 0; c && i < ANCESTORS_MAX; i++) {
		struct surveyed_root *root =
		        find_pid(c->stat.session, s->roots, s->root_count, sizeof *root);

		if (root) {
			const struct candidate *leader =
			        find_pid(c->stat.session, t->all, t->count, sizeof *c);

			return !leader || leader->process.start_ticks == root->process.start_ticks
			               ? root
			               : NULL;
		}
		c = find_pid(c->stat.parent, t->all, t->count, sizeof *c);
	}
	return NULL;
}

static void claim(struct surveyed_port *port, const struct candidate *c)
{
	if (!port || (port->root && port->holder.start_ticks <= c->process.start_ticks))
		return;
	port->root = c->root->process.pid;
	port->holder = c->process;
	memcpy(port->name, c->stat.name, sizeof port->name);
}

/* Only the links are read: following one could hang on the file's mount. Returns whether they all
 * could be. */
static bool search_descriptors(struct survey *s, const struct candidate *c)
{
	static const char SOCKET[] = "socket:[";
	bool is_whole = true;
	char text[48];

	snprintf(text, sizeof text, "/proc/%d/fd", c->process.pid);
	DIR *descriptors = opendir(text);
	if (!descriptors)
		return errno == ENOENT || errno == ESRCH;
	for (const struct dirent *entry; is_whole && (entry = readdir(descriptors));) {
		ssize_t len = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1);

		is_whole = len >= 0 || errno != EACCES;
		text[MAX(len, 0)] = 0;
		if (starts_with(text, SOCKET))
			claim(find_port(s, strtoull(text + strlen(SOCKET), NULL, 10)), c);
	}
	closedir(descriptors);
	return is_whole;
}

static bool may_hold_a_port(const struct survey *s, const struct candidate *c)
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

static int search(struct survey *s)
{
	struct table t = { 0 };

	s->is_searched = true;
	s->searched_ticks = (uint64_t)(clock_read_ms(CLOCK_BOOTTIME) * sysconf(_SC_CLK_TCK) / 1000);
	int rc = read_table(&t);
	for (struct candidate *c = t.all; c && c < t.all + t.count; c++) {
		c->root = c->stat.state == 'Z' ? NULL : root_of(c, &t, s);
		c->is_hidden = c->root && !search_descriptors(s, c);
	}
	for (struct candidate *c = t.all; c && c < t.all + t.count; c++)
		if (c->is_hidden && may_hold_a_port(s, c))
			c->root->hidden = c->process;
	free(t.all);
	return rc;
}

/* A process that starts later can come by a socket only from one that had it. */
static bool still_stands(const struct survey *last, const struct survey *s)
{
	for (size_t i = 0; i < s->port_count; i++) {
		const struct surveyed_port *was = find_port(last, s->ports[i].socket.inode);

		if (!was || (was->root && process_gone(was->holder)))
			return false;
	}
	for (size_t i = 0; i < s->root_count; i++) {
		const struct surveyed_root *was = survey_find_root(last, s->roots[i].process);

		if (was ? was->hidden.pid &&
		                    (s->port_count != last->port_count || process_gone(was->hidden))
		        : s->roots[i].process.start_ticks <= last->searched_ticks)
			return false;
	}
	return true;
}

int survey_take(struct survey *s, const struct survey *last)
{
	AUTO(buf_free) struct buf sockets = { 0 };
	int rc = listeners_read(&sockets);

	if (rc < 0 || !sockets.len)
		return rc;
	s->port_count = sockets.len / sizeof(struct listening);
	s->ports = xcalloc(s->port_count, sizeof *s->ports);
	for (size_t i = 0; i < s->port_count; i++)
		s->ports[i].socket = ((const struct listening *)sockets.ptr)[i];
	if (!still_stands(last, s))
		return search(s);

	s->searched_ticks = last->searched_ticks;
	for (size_t i = 0; i < s->port_count; i++)
		s->ports[i] = *find_port(last, s->ports[i].socket.inode);
	for (size_t i = 0; i < s->root_count; i++) {
		const struct surveyed_root *was = survey_find_root(last, s->roots[i].process);

		if (was)
			s->roots[i] = *was;
	}
	return 0;
}
