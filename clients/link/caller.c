#include "clients/link/caller.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void caller_free(struct caller *c)
{
	free(c->directory);
	strv_free(&c->env);
	*c = (struct caller){ 0 };
}

static char *find_directory(const char *path, struct error *err)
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

int caller_here(const char *path, struct caller *out, struct error *err)
{
	char *directory = find_directory(path, err);

	if (!directory)
		return -1;
	*out = (struct caller){ .directory = directory, .umask = umask(0) };
	umask(out->umask);
	strv_add_all(&out->env, environ);
	return 0;
}

void caller_pack(const struct caller *c, struct pack *args)
{
	pack_int(args, "umask", c->umask);
	pack_strv(args, "callerEnv", &c->env);
}

bool caller_read(value *map, struct caller *out)
{
	char *directory = value_strdup(map, "cwd");

	if (!directory)
		return false;
	*out = (struct caller){ .directory = directory,
		                .umask = value_int(map, "umask", 022) & 0777 };
	value_strv(map, "callerEnv", &out->env);
	return true;
}
