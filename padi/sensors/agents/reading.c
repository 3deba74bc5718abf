#include "padi/sensors/agents/reading.h"

#include <errno.h>
#include <glob.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/program.h"
#include "padi/base/text.h"

void reading_watch(struct reading *r, const char *path)
{
	/* A file that is replaced while it is held open only loses a link. */
	uint32_t events = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF;
	AUTO(freep) char *nearest = xstrdup(path);
	struct watch_set *set = &r->watches;
	int descriptor;

	while ((descriptor = inotify_add_watch(r->inotify_fd, nearest, events | IN_MASK_ADD)) < 0) {
		char *slash = strrchr(nearest, '/');

		if (errno != ENOENT || !slash || slash == nearest)
			break;
		*slash = 0;
		events = IN_CREATE | IN_MOVED_TO;
	}
	if (descriptor >= 0 && set->count < READING_WATCHES)
		set->descriptors[set->count++] = descriptor;
	else
		set->incomplete = true;
}

/* A sandbox may show the agent another folder under that path. Takes path. */
static char *as_agent_sees(const struct reading *r, char *path)
{
	AUTO(freep) char *root = xasprintf("/proc/%d/root", r->who.inner.pid);
	AUTO(freep) char *inside = xasprintf("%s%s", root, path);

	if (process_shares_mounts(r->who.inner.pid) || access(root, X_OK) < 0 ||
	    program_is_same_file(path, inside))
		return path;
	free(path);
	return xstrdup(inside);
}

char *reading_folder(const struct reading *r, const char *variable, const char *under_home)
{
	const char *named = env_get(&r->who.env, variable), *home = env_get(&r->who.env, "HOME");

	if (named && *named)
		return as_agent_sees(r, *named == '/'
		                                ? xstrdup(named)
		                                : xasprintf("%s/%s", r->who.directory, named));
	return as_agent_sees(
	        r, xasprintf("%s%s%s", home ? home : "", *under_home ? "/" : "", under_home));
}

const char *reading_named_basis(const struct reading *r)
{
	return r->who.call.recalled ? "an earlier padi had found it" : "its command line names it";
}

void reading_list(const char *folder, const char *pattern, reading_found *each, void *context)
{
	AUTO(buf_free) struct buf whole = { 0 };
	glob_t found = { 0 };

	for (; *folder; folder++)
		buf_printf(&whole, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
	buf_printf(&whole, "/%s", pattern);
	if (glob(buf_str(&whole), 0, NULL, &found) == 0)
		for (size_t i = found.gl_pathc; i-- > 0;)
			each(context, found.gl_pathv[i]);
	globfree(&found);
}

struct naming {
	struct reading *reading;
	reading_choose *choose;
};

static void try_named(void *context, const char *path)
{
	const struct naming *n = context;

	if (n->choose(&n->reading->talk, path))
		n->reading->basis = reading_named_basis(n->reading);
}

void reading_take_named(struct reading *r, const char *folder, const char *pattern,
                        reading_choose *choose)
{
	reading_list(folder, pattern, try_named, &(struct naming){ r, choose });
}

void reading_enter(struct reading *r, const char *path)
{
	struct stat ours, theirs;

	if (!path || *path != '/' || stat(path, &ours) < 0 || !S_ISDIR(ours.st_mode))
		return;
	AUTO(freep) char *inside = xasprintf("/proc/%d/root%s", r->who.inner.pid, path);
	AUTO(freep) char *real = realpath(path, NULL);
	if (real && (stat(inside, &theirs) < 0
	                     ? errno == EACCES
	                     : ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino))
		text_set(&r->directory, real);
}

int64_t reading_written_at(const char *path)
{
	struct stat st;

	return stat(path, &st) < 0
	               ? 0
	               : st.st_mtim.tv_sec * INT64_C(1000) + st.st_mtim.tv_nsec / 1000000;
}

bool reading_is_recent(const struct reading *r, const char *path)
{
	return reading_written_at(path) > r->who.started_at;
}
