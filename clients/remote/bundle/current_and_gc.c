/* Track which of the bundles on this host are current or in use, and remove the others. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "clients/remote/bundle/bundle.h"
#include "proto/endpoint/home.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/root.h"
#include "proto/lib/build.h"
#include "proto/lib/file.h"

enum { ABANDONED_S = 24 * 60 * 60, TEXT_MAX = 64 * MIB };

/* Where `kolu setup` may have written a bundle's path. */
static const struct {
	const char *variable, *fallback, *name;
} SETUP_FILES[] = {
	{ "XDG_CONFIG_HOME", ".config", "systemd/user/padi.service" },
	{ "XDG_CONFIG_HOME", ".config", "systemd/user/kaval.service" },
	{ "XDG_CONFIG_HOME", ".config", "fish/config.fish" },
	{ "ZDOTDIR", ".", ".zshrc" },
	{ "HOME", ".", ".bashrc" },
};

/* For the caller to free. NULL unless we run from .../kolu/bundles/NAME/bin. */
static char *own_bundle(void)
{
	AUTO(freep) char *tail = xasprintf("/kolu/bundles/%s-%s/bin", build_id, bundle_machine());
	const char *bin = launch_directory();
	size_t len = strlen(bin);

	return len > strlen(tail) && streq(bin + len - strlen(tail), tail)
	               ? xstrndup(bin, len - strlen("/bin"))
	               : NULL;
}

/* The link is beside the folder of bundles. Machines of several types may share a home. */
static char *current_link(const char *bundle)
{
	int len = (int)(strrchr(bundle, '/') - bundle - (ptrdiff_t)strlen("/bundles"));

	return xasprintf("%.*s/current-%s", len, bundle, bundle_machine());
}

static bool has_current(const char *bundle)
{
	AUTO(freep) char *link = current_link(bundle);

	return access(link, F_OK) == 0;
}

static void make_current(const char *bundle)
{
	AUTO(freep) char *link = current_link(bundle), *fresh = xasprintf("%s.%d", link, getpid());
	AUTO(freep) char *target = xasprintf("bundles%s", strrchr(bundle, '/'));

	if (symlink(target, fresh) < 0 || rename(fresh, link) < 0)
		unlink(fresh);
}

char *bundle_stable_path(void)
{
	AUTO(freep) char *bundle = own_bundle();
	AUTO(freep) char *link = bundle && has_current(bundle) ? current_link(bundle) : NULL;

	return link ? xasprintf("%s/bin/kolu", link) : xasprintf("%s/kolu", launch_directory());
}

void bundle_mark_used(void)
{
	AUTO(freep) char *bundle = own_bundle();

	if (!bundle)
		return;
	AUTO(freep) char *users = xasprintf("%s/users", bundle), *machine = root_machine_name();
	if (!has_current(bundle))
		make_current(bundle);
	file_create_empty(users, machine);
}

static bool file_contains(const char *path, const char *text)
{
	AUTO(buf_free) struct buf content = { 0 };

	file_read(path, TEXT_MAX, &content);
	return memmem(buf_bytes(&content).ptr, content.len, text, strlen(text));
}

static bool is_in_use(const char *bundle)
{
	AUTO(freep) char *name = xasprintf("/kolu/bundles%s/", strrchr(bundle, '/'));
	AUTO(freep) char *inside = xasprintf("%s/", bundle);
	AUTO(globfree) glob_t maps = { 0 };

	/* /proc/PID/maps escapes a newline, so such a path would never be found. */
	if (strchr(bundle, '\n') || glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &maps) != 0)
		return true;
	for (size_t i = 0; i < maps.gl_pathc; i++)
		if (file_contains(maps.gl_pathv[i], inside))
			return true;
	for (size_t i = 0; i < COUNT(SETUP_FILES); i++) {
		AUTO(freep)
		char *path = home_path(SETUP_FILES[i].variable, SETUP_FILES[i].fallback,
		                       SETUP_FILES[i].name);

		if (path && file_contains(path, name))
			return true;
	}
	return false;
}

/* The processes of another host that shares the home cannot be seen, so each host removes only its
 * own mark, and the last one removes the bundle. */
static void remove_if_unused(const char *bundles, const char *path)
{
	AUTO(freep) char *users = xasprintf("%s/users", path), *machine = root_machine_name();
	AUTO(freep) char *mark = xasprintf("%s/%s", users, machine);
	AUTO(freep) char *loader = xasprintf("%s/lib/loader", path);
	AUTO(freep) char *renamed = xasprintf("%s/.outgoing-%s", bundles, strrchr(path, '/') + 1);

	if (access(loader, F_OK) < 0 || is_in_use(path))
		return;
	unlink(mark);
	if ((rmdir(users) == 0 || errno == ENOENT) && rename(path, renamed) == 0)
		file_remove_tree(renamed);
}

void bundle_gc(void)
{
	AUTO(freep) char *own = own_bundle();
	AUTO(freep) char *bundles = own ? xstrndup(own, (size_t)(strrchr(own, '/') - own)) : NULL;
	AUTO(strv_free) struct strv names = { 0 };

	if (!bundles || file_list(bundles, &names) < 0)
		return;
	make_current(own);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO(freep) char *path = xasprintf("%s/%s", bundles, name);
		struct stat st;

		if (streq(path, own) || lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		if (*name != '.')
			remove_if_unused(bundles, path);
		else if (starts_with(name, ".outgoing-") ||
		         (starts_with(name, ".incoming-") &&
		          time(NULL) - st.st_mtime > ABANDONED_S))
			file_remove_tree(path);
	}
}
