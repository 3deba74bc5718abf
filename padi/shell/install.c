#include "padi/shell/install.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/tmux_paths.h"
#include "proto/lib/embed.h"
#include "proto/lib/file.h"

#define SCRIPT_PREFIX "exec-"
enum { SCRIPT_KEPT_S = 24 * 3600 };

/* The hooks are part of the program, so that replacing or removing its files breaks no shell. */
EMBED(hook_bash, "padi/shell/hook.bash");
EMBED(hook_zsh, "padi/shell/hook.zsh");
EMBED(hook_fish, "padi/shell/hook.fish");
EMBED(hook_sh, "padi/shell/hook.sh");

static const struct {
	const char *name, *text;
} HOOKS[] = {
	{ "hook.bash", hook_bash },
	{ ".zshenv", hook_zsh },
	{ "hook.fish", hook_fish },
	{ "hook.sh", hook_sh },
};

static const struct {
	const char *folder, *name, *program;
} LINKS[] = {
	{ "bin", "kolu", "kolu" },
	{ TMUX_TOOLS_FOLDER, "kolu", "kolu" },
	{ TMUX_TOOLS_FOLDER, "tmux", "kolu-tmux" },
};

static int link_program(const char *tools, const char *name, const char *program)
{
	AUTO(freep) char *target = xasprintf("%s/%s", launch_directory(), program);
	AUTO(freep) char *folder = xasprintf("%s/%s", state_root.machine, tools);
	AUTO(freep) char *path = xasprintf("%s/%s", folder, name);
	AUTO(freep) char *fresh = xasprintf("%s.new", path);
	char present[PATH_MAX] = "";

	if (readlink(path, present, sizeof present - 1) > 0 && streq(present, target))
		return 0;
	int rc = file_make_directory(folder);

	if (rc < 0)
		return rc;
	unlink(fresh);
	return symlink(target, fresh) < 0 || rename(fresh, path) < 0 ? -errno : 0;
}

char *shell_script_path(const char *id, int64_t token)
{
	return xasprintf("%s/shell/" SCRIPT_PREFIX "%s-%016" PRIx64, state_root.machine, id,
	                 (uint64_t)token);
}

int shell_remove_scripts(const char *id)
{
	AUTO(freep) char *hooks = xasprintf("%s/shell", state_root.machine);
	AUTO(freep) char *prefix = xasprintf(SCRIPT_PREFIX "%s", id);

	return file_remove_prefixed(hooks, prefix);
}

static void remove_old_scripts(const char *hooks)
{
	DIR *folder = opendir(hooks);
	struct stat st;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (starts_with(entry->d_name, SCRIPT_PREFIX) &&
		    fstatat(dirfd(folder), entry->d_name, &st, 0) == 0 &&
		    time(NULL) - st.st_mtime > SCRIPT_KEPT_S)
			unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
}

int shell_install(struct error *err)
{
	AUTO(freep) char *hooks = xasprintf("%s/shell", state_root.machine);
	int rc = file_make_directory(hooks);

	remove_old_scripts(hooks);
	for (size_t i = 0; rc == 0 && i < COUNT(HOOKS); i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", hooks, HOOKS[i].name);

		rc = file_replace(path, bytes_of(HOOKS[i].text));
	}
	for (size_t i = 0; rc == 0 && i < COUNT(LINKS); i++)
		rc = link_program(LINKS[i].folder, LINKS[i].name, LINKS[i].program);
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write the shell hooks in %s: %s",
		            state_root.machine, strerror(-rc));
	return 0;
}
