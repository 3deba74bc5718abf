#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { ABANDONED_S = 24 * 60 * 60, TEXT_MAX = 64 * MIB };

/* Where `kolu setup` may have written a bundle's path. */
static const struct {
	const char *variable, *fallback, *name;
} SET_UP[] = {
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

static char *mark_in(const char *bundle)
{
	AUTO(freep) char *machine = root_machine_name();

	return xasprintf("%s/users/%s", bundle, machine);
}

/* Beside the folder of bundles. Machines of several types may share a home. */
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

char *bundle_lasting_kolu(void)
{
	AUTO(freep) char *bundle = own_bundle();
	AUTO(freep) char *link = bundle && has_current(bundle) ? current_link(bundle) : NULL;

	return link ? xasprintf("%s/bin/kolu", link) : xasprintf("%s/kolu", launch_directory());
}

void bundle_note_use(void)
{
	AUTO(freep) char *bundle = own_bundle(), *mark = bundle ? mark_in(bundle) : NULL;

	if (bundle && !has_current(bundle))
		make_current(bundle);
	if (!mark || access(mark, F_OK) == 0)
		return;
	AUTO(freep) char *users = xasprintf("%s/users", bundle);
	mkdir(users, 0700);
	AUTO(closep) UNUSED int fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static bool file_holds(const char *path, const char *text)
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

	/* The kernel would list a newline in a way of its own. */
	if (strchr(bundle, '\n') || glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &maps) != 0)
		return true;
	for (size_t i = 0; i < maps.gl_pathc; i++)
		if (file_holds(maps.gl_pathv[i], inside))
			return true;
	for (size_t i = 0; i < COUNT(SET_UP); i++) {
		AUTO(freep)
		char *path = home_path(SET_UP[i].variable, SET_UP[i].fallback, SET_UP[i].name);

		if (path && file_holds(path, name))
			return true;
	}
	return false;
}

/* Another host's processes cannot be seen from here, so each host withdraws its own mark. */
static void prune_bundle(const char *bundles, const char *path)
{
	AUTO(freep) char *mark = mark_in(path), *users = xasprintf("%s/users", path);
	AUTO(freep) char *loader = xasprintf("%s/lib/loader", path);
	AUTO(freep) char *aside = xasprintf("%s/.outgoing-%s", bundles, strrchr(path, '/') + 1);

	if (access(loader, F_OK) < 0 || is_in_use(path))
		return;
	unlink(mark);
	if ((rmdir(users) == 0 || errno == ENOENT) && rename(path, aside) == 0)
		file_remove_tree(aside);
}

void bundle_prune(void)
{
	AUTO(freep) char *own = own_bundle();
	AUTO(freep) char *bundles = own ? xstrndup(own, (size_t)(strrchr(own, '/') - own)) : NULL;
	DIR *listing = bundles ? opendir(bundles) : NULL;

	if (!listing)
		return;
	make_current(own);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		AUTO(freep) char *path = xasprintf("%s/%s", bundles, entry->d_name);
		struct stat st;

		if (streq(path, own) || lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		if (*entry->d_name != '.')
			prune_bundle(bundles, path);
		else if (starts_with(entry->d_name, ".outgoing-") ||
		         (starts_with(entry->d_name, ".incoming-") &&
		          time(NULL) - st.st_mtime > ABANDONED_S))
			file_remove_tree(path);
	}
	closedir(listing);
}
