#include "padi/sensors/agents/agent_files.h"

#include <errno.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/executable.h"
#include "padi/base/text.h"

void agent_files_watch(struct agent_files *af, const char *path)
{
	/* IN_ATTRIB, because a file that is replaced while open only has its link count changed. */
	uint32_t events = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF;
	AUTO(freep) char *nearest = xstrdup(path);
	struct watch_set *set = &af->watches;
	int wd;

	while ((wd = inotify_add_watch(af->inotify_fd, nearest, events | IN_MASK_ADD)) < 0) {
		char *slash = strrchr(nearest, '/');

		if (errno != ENOENT || !slash || slash == nearest)
			break;
		*slash = 0;
		events = IN_CREATE | IN_MOVED_TO;
	}
	if (wd >= 0 && set->count < WATCH_SET_MAX)
		set->descriptors[set->count++] = wd;
	else
		set->incomplete = true;
}

/* A sandbox may mount another folder at a path. */
static char *reachable_path(const struct agent_process *proc, const char *path)
{
	AUTO(freep) char *root = xasprintf("/proc/%d/root", proc->inner.pid);
	AUTO(freep) char *inside = xasprintf("%s%s", root, path);
	bool is_same = process_shares_mounts(proc->inner.pid) || access(root, X_OK) < 0 ||
	               executable_is_same(path, inside);

	return xstrdup(is_same ? path : inside);
}

char *agent_files_home(const struct agent_files *af)
{
	AUTO(freep)
	char *home = agent_path_home(af->proc.cli.definition, &af->proc.env, af->proc.directory);

	return reachable_path(&af->proc, home);
}

struct agent_path agent_files_path(const struct agent_files *af, const char *alternatives)
{
	AUTO(freep)
	char *home = agent_path_home(af->proc.cli.definition, &af->proc.env, af->proc.directory);
	struct agent_path path = agent_path_choose(alternatives, &af->proc.env, home);
	AUTO(freep) char *folder = path.folder;

	path.folder = folder ? reachable_path(&af->proc, folder) : NULL;
	return path;
}

const char *agent_files_named_reason(const struct agent_files *af)
{
	return af->proc.cli.is_recalled ? "an earlier padi had found it"
	                                : "its command line names it";
}

struct dated_path {
	char *path;
	int64_t mtime;
};

static int by_newest(const void *left, const void *right)
{
	const struct dated_path *a = left, *b = right;

	return a->mtime != b->mtime ? (a->mtime < b->mtime ? 1 : -1) : strcmp(b->path, a->path);
}

void agent_files_sort_newest_first(struct strv *paths)
{
	if (paths->count < 2)
		return;
	AUTO(freep) struct dated_path *dated = xcalloc(paths->count, sizeof *dated);

	for (size_t i = 0; i < paths->count; i++)
		dated[i] =
		        (struct dated_path){ paths->items[i], agent_files_mtime(paths->items[i]) };
	qsort(dated, paths->count, sizeof *dated, by_newest);
	for (size_t i = 0; i < paths->count; i++)
		paths->items[i] = dated[i].path;
}

void agent_files_chdir(struct agent_files *af, const char *path)
{
	struct stat ours, theirs;

	if (!path || *path != '/' || stat(path, &ours) < 0 || !S_ISDIR(ours.st_mode))
		return;
	AUTO(freep) char *inside = xasprintf("/proc/%d/root%s", af->proc.inner.pid, path);
	AUTO(freep) char *real = realpath(path, NULL);
	int rc = stat(inside, &theirs);
	bool is_same = rc == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;

	if (real && (is_same || (rc < 0 && errno == EACCES)))
		text_set(&af->directory, real);
}

int64_t agent_files_mtime(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return 0;
	return st.st_mtim.tv_sec * INT64_C(1000) + st.st_mtim.tv_nsec / 1000000;
}

bool agent_files_is_recent(const struct agent_files *af, const char *path)
{
	return agent_files_mtime(path) > af->proc.started_at;
}
