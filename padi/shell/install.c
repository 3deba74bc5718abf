#include "padi/shell/install.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/endpoint/launch.h"

/* The hooks are part of the program, so that replacing or removing its files breaks no shell. */
#define EMBED(symbol, path)                                                                        \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection");  \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(hook_bash, "padi/shell/hook.bash");
EMBED(hook_zshenv, "padi/shell/hook.zshenv");
EMBED(hook_zshrc, "padi/shell/hook.zshrc");
EMBED(hook_fish, "padi/shell/hook.fish");
EMBED(hook_sh, "padi/shell/hook.sh");

static const struct {
	const char *name, *text;
} HOOKS[] = {
	{ "hook.bash", hook_bash }, { ".zshenv", hook_zshenv }, { ".zshrc", hook_zshrc },
	{ "hook.fish", hook_fish }, { "hook.sh", hook_sh },
};

static int link_kolu(const char *folder)
{
	AUTO(freep) char *target = xasprintf("%s/kolu", launch_directory());
	AUTO(freep) char *path = xasprintf("%s/kolu", folder), *fresh = xasprintf("%s.new", path);
	char present[PATH_MAX] = "";

	if (readlink(path, present, sizeof present - 1) > 0 && streq(present, target))
		return 0;
	unlink(fresh);
	return symlink(target, fresh) < 0 || rename(fresh, path) < 0 ? -errno : 0;
}

int shell_install(const char *machine_folder, struct error *err)
{
	AUTO(freep) char *hooks = xasprintf("%s/shell", machine_folder);
	AUTO(freep) char *tools = xasprintf("%s/bin", machine_folder);
	int rc = file_make_directory(hooks);

	for (size_t i = 0; rc == 0 && i < COUNT(HOOKS); i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", hooks, HOOKS[i].name);

		rc = file_replace(path, bytes_of(HOOKS[i].text));
	}
	if (rc == 0)
		rc = file_make_directory(tools);
	if (rc == 0)
		rc = link_kolu(tools);
	if (rc < 0)
		return FAIL(err, "system", "cannot write the shell hooks in %s: %s", machine_folder,
		            strerror(-rc));
	return 0;
}
