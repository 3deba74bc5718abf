/* Opening a state root (root.h). Its lock file may no longer lead to its daemons: the folder may
 * have been deleted, or the machine folder's name may have changed with the host name. So when the
 * lock has no holder, the usual socket directories are tried, and the lock file is taken from the
 * process that listens there. */
#include "proto/endpoint/root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/endpoint/home.h"
#include "proto/endpoint/socket.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

/* The paths of a folder's entries, but for the hidden ones. */
static struct strv list_folder(const char *path)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct strv paths = { 0 };

	file_list(path, &names);
	for (size_t i = 0; i < names.count; i++)
		if (*names.items[i] != '.')
			strv_take(&paths, xasprintf("%s/%s", path, names.items[i]));
	return paths;
}

/* Opening /proc/PID/fd/N reaches the file that a process has open, even if it has been deleted. */
static bool adopt_lock_of(pid_t pid, struct root *root)
{
	AUTO(freep) char *folder = xasprintf("/proc/%d/fd", pid);
	AUTO(strv_free) struct strv descriptors = list_folder(folder);
	struct stat st;

	for (size_t i = 0; i < descriptors.count; i++) {
		const char *path = descriptors.items[i];
		AUTO(root_close) struct root theirs = { 0 };

		if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size > 2L * PATH_MAX)
			continue;
		AUTO(closep)
		int fd = open(path, (access(path, W_OK) == 0 ? O_RDWR : O_RDONLY) | O_CLOEXEC);
		if (fd < 0 || !root_inherit(fd, &theirs))
			continue;
		fd_take(&fd);
		closep(&root->lock_fd);
		root->lock_fd = fd_take(&theirs.lock_fd);
		free(root->machine);
		root->machine = xasprintf("%s/%s", root->path, basename(theirs.machine));
		root_refresh(root);
		return true;
	}
	return false;
}

static bool adopt_listeners(const char *sockets, struct root *root)
{
	for (enum daemon d = 0; sockets && d < DAEMONS; d++) {
		AUTO(freep) char *path = xasprintf("%s/%s.sock", sockets, daemon_name(d));
		AUTO(closep) int fd = socket_connect(path, d);
		pid_t pid = fd < 0 ? 0 : socket_peer(fd);

		if (pid > 0 && adopt_lock_of(pid, root))
			return true;
	}
	return false;
}

/* Where a machine folder's lock file says that its sockets are. The caller frees. */
static char *sockets_of(char *machine)
{
	AUTO(freep) char *path = xasprintf("%s/lock", machine);
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct root other = { .machine = machine, .lock_fd = fd };

	root_refresh(&other);
	return other.sockets;
}

/* Two folders that are both named for a machine id belong to different machines. */
static bool may_be_ours(const char *other, const struct root *root)
{
	return starts_with(basename(other), "host-") ||
	       starts_with(basename(root->machine), "host-");
}

/* If daemons of this root run, switch *root to their lock file and machine folder. */
static bool adopt_running(struct root *root)
{
	AUTO(freep) char *usual_runtime = xasprintf("/run/user/%u", geteuid());
	const char *const runtimes[] = { getenv("XDG_RUNTIME_DIR"), usual_runtime, NULL };

	if (adopt_listeners(root->sockets, root))
		return true;
	for (size_t i = 0; i < COUNT(runtimes); i++) {
		AUTO(freep) char *sockets = root_usual_sockets(root->machine, runtimes[i]);

		if (adopt_listeners(sockets, root))
			return true;
	}
	/* A socket that answers is on this machine, whatever name its folder has. */
	AUTO(strv_free) struct strv machines = list_folder(root->path);
	for (size_t i = 0; i < machines.count; i++) {
		char *machine = machines.items[i];
		AUTO(freep) char *sockets = may_be_ours(machine, root) ? sockets_of(machine) : NULL;

		if (adopt_listeners(sockets, root))
			return true;
	}
	return false;
}

static char *home_root(void)
{
	return home_path("XDG_STATE_HOME", ".local/state", "kolu");
}

bool root_is_default(const struct root *root)
{
	AUTO(freep) char *path = home_root(), *real = path ? realpath(path, NULL) : NULL;

	return path && streq(root->path, real ? real : path);
}

static char *default_path(void)
{
	const char *chosen = getenv("KOLU_PADI_STATE_DIR");

	return chosen && *chosen ? xstrdup(chosen) : home_root();
}

/* Without create, a read-only descriptor will do: it still shows the locks and the text. */
static int open_lock(const char *machine, bool create)
{
	AUTO(freep) char *lock = xasprintf("%s/lock", machine);
	int fd = open(lock, O_RDWR | O_CLOEXEC);

	if (fd < 0 && !create && (errno == EROFS || errno == EACCES || errno == EPERM))
		return open(lock, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && create && errno == ENOENT && !(errno = -file_make_directory(machine)))
		return open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return fd;
}

int root_open(const char *path, bool create, struct root *out, struct error *err)
{
	AUTO(freep) char *given = path ? xstrdup(path) : default_path();
	if (!given)
		return FAIL(err, ERR_SYSTEM, "no home directory: set HOME or pass --state-root");

	char *real = realpath(given, NULL);
	if (!real && create && errno == ENOENT && !(errno = -file_make_directory(given)))
		real = realpath(given, NULL);
	if (!real && (create || errno != ENOENT))
		return FAIL_SYSTEM(err, "cannot use the state root %s", given);

	struct root root = { .path = real ? real : xstrdup(given) };
	AUTO(freep) char *name = root_machine_name();
	root.machine = xasprintf("%s/%s", root.path, name);
	root.lock_fd = open_lock(root.machine, false);
	root_refresh(&root);
	if (!root_is_served(&root) && adopt_running(&root)) {
		*out = root;
		return 0;
	}
	if (create || root.lock_fd < 0) {
		closep(&root.lock_fd);
		root.lock_fd = open_lock(root.machine, create);
	}
	if (root.lock_fd < 0 && (create || errno != ENOENT)) {
		error_set_system(err, "cannot use the state root %s", root.path);
		root_close(&root);
		return -1;
	}
	root_refresh(&root);
	*out = root;
	return 0;
}

char *root_describe_old_folder(const struct root *root)
{
	AUTO(strv_free) struct strv machines = list_folder(root->path);

	for (size_t i = 0; i < machines.count; i++) {
		const char *other = machines.items[i];

		if (streq(other, root->machine) || !may_be_ours(other, root))
			continue;
		AUTO(freep) char *folder = xasprintf("%s/screens", other);
		AUTO(strv_free) struct strv screens = list_folder(folder);

		if (screens.count)
			return xasprintf(
			        "%s has saved terminals. If that was this machine under "
			        "another name, run `kolu stop`, and put that folder in the "
			        "place of %s",
			        other, root->machine);
	}
	return NULL;
}
