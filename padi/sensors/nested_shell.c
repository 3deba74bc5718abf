#include "padi/sensors/nested_shell.h"

#include <signal.h>
#include <unistd.h>

#include "padi/base/path_queue.h"
#include "padi/base/text.h"
#include "proto/lib/process.h"

enum { DESCENDANTS_MAX = 64 };

struct nested_shell {
	loop_fn *changed; /* NULL if it was freed while a job still holds it */
	void *context;
	pid_t leader;
	struct process shell; /* its pid is 0 if none is known */
	uint64_t handled_offset;
	/* A reported path may contain symbolic links. They are resolved on a thread, as a mount may
	 * hang. Both paths belong to that job while is_resolving. */
	bool is_resolving;
	char *reported, *resolved;
};

struct nested_shell *nested_shell_new(loop_fn *changed, void *context)
{
	struct nested_shell *n = xcalloc(1, sizeof *n);

	*n = (struct nested_shell){ .changed = changed, .context = context };
	return n;
}

void nested_shell_free(struct nested_shell *n)
{
	if (!n)
		return;
	n->changed = NULL;
	if (n->is_resolving)
		return;
	free(n->reported);
	free(n->resolved);
	free(n);
}

/* The shell of `xterm &` descends from the leader, but is not in the foreground job. */
static bool is_of_foreground_job(struct process_stat inner, pid_t leader, pid_t session)
{
	for (size_t depth = 0; depth < DESCENDANTS_MAX; depth++) {
		pid_t parent = inner.parent;

		if (process_stat(parent, &inner) < 0)
			break;
		if (inner.session == session)
			return getpgid(parent) == leader;
	}
	return false;
}

/* Choose the outermost process that is on an inner terminal and in that directory. Returns false if
 * there are processes on inner terminals, and none is in that directory. */
static bool choose_shell(struct nested_shell *n, const char *directory)
{
	AUTO(process_list_free) struct process_list descendants = { 0 };
	struct process_stat leader, inner;
	bool has_inner = false;

	process_list_descendants(n->leader, DESCENDANTS_MAX, &descendants);
	if (!descendants.count || process_stat(n->leader, &leader) < 0)
		return true;
	for (size_t i = 0; i < descendants.count; i++) {
		if (process_stat(descendants.pids[i], &inner) < 0 ||
		    inner.session == leader.session || inner.foreground_group <= 0 ||
		    !is_of_foreground_job(inner, n->leader, leader.session))
			continue;
		AUTO(freep) char *inner_directory = process_directory(descendants.pids[i]);

		has_inner = true;
		if (inner_directory && streq(inner_directory, directory)) {
			n->shell = (struct process){ descendants.pids[i],
				                     .start_ticks = inner.start_ticks };
			return true;
		}
	}
	return !has_inner;
}

static int resolve(void *context, struct error *err UNUSED)
{
	struct nested_shell *n = context;

	free(n->resolved);
	n->resolved = realpath(n->reported, NULL);
	return 0;
}

static void on_resolved(void *context, const struct error *err)
{
	struct nested_shell *n = context;

	n->is_resolving = false;
	if (!n->changed) {
		nested_shell_free(n);
		return;
	}
	if (!err && n->resolved)
		choose_shell(n, n->resolved);
	n->changed(n->context);
}

pid_t nested_shell_find(struct nested_shell *n, pid_t leader, const struct directory_report *report)
{
	struct process_stat shell;

	if (leader != n->leader)
		n->shell.pid = 0;
	n->leader = leader;
	if (leader && report->path && report->offset != n->handled_offset && !n->is_resolving) {
		n->handled_offset = report->offset;
		n->is_resolving = !choose_shell(n, report->path);
		if (n->is_resolving) {
			text_set(&n->reported, report->path);
			path_queue_run(n->reported, resolve, on_resolved, n);
		}
	}
	if (!n->shell.pid || process_stat(n->shell.pid, &shell) < 0 ||
	    shell.start_ticks != n->shell.start_ticks)
		return n->shell.pid = 0;
	return shell.foreground_group > 0 && !kill(shell.foreground_group, 0)
	               ? shell.foreground_group
	               : n->shell.pid;
}
