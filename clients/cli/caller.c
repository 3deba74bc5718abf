#include "clients/cli/caller.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

char *caller_directory(const char *path, struct error *err)
{
	char *real = realpath(path ? path : ".", NULL);
	struct stat st;

	if (real && stat(real, &st) == 0) {
		if (S_ISDIR(st.st_mode))
			return real;
		errno = ENOTDIR;
	}
	error_set_system(err, "cannot use the directory %s",
	                 path ? path : "that kolu was started in");
	free(real);
	return NULL;
}

void caller_describe(struct pack *args)
{
	mode_t mask = umask(0);

	umask(mask);
	pack_int(args, "umask", mask);
	pack_list(args, "callerEnv");
	for (char **variable = environ; *variable; variable++)
		pack_exact(args, NULL, *variable);
	pack_end(args);
}
