#include "proto/endpoint/home.h"

#include <pwd.h>
#include <unistd.h>

#include "proto/lib/base.h"

char *home_file(const char *name)
{
	const char *home = getenv("HOME");
	struct passwd entry, *user = NULL;
	char storage[4 * KIB];

	if (!home || *home != '/') {
		getpwuid_r(geteuid(), &entry, storage, sizeof storage, &user);
		home = user ? user->pw_dir : NULL;
	}
	return home ? xasprintf("%s/%s", home, name) : NULL;
}

char *home_path(const char *variable, const char *fallback, const char *name)
{
	const char *folder = getenv(variable);

	if (folder && *folder == '/')
		return xasprintf("%s/%s", folder, name);
	AUTO(freep) char *relative = xasprintf("%s/%s", fallback, name);
	return home_file(relative);
}
