#include "clients/common/caller_env.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void caller_free(struct caller *c)
{
	free(c->directory);
	free(c->logical);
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

/* The path as `cd` would put it in $PWD, or the real path if a `..` leads somewhere else. */
static char *find_logical(const char *path, const char *real)
{
	AUTO(freep) char *here = *path == '/' ? NULL : get_current_dir_name();
	AUTO(freep) char *whole = xasprintf("%s/%s", here ? here : "", path);
	AUTO(buf_free) struct buf logical = { 0 };

	for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
		if (streq(part, "..") && logical.len)
			logical.len =
			        (size_t)(strrchr(buf_str(&logical), '/') - (char *)logical.ptr);
		else if (*part && !streq(part, ".") && !streq(part, ".."))
			buf_printf(&logical, "/%s", part);
	}
	AUTO(freep) char *resolved = realpath(buf_str(&logical), NULL);
	return xstrdup(resolved && streq(resolved, real) ? buf_str(&logical) : real);
}

int caller_here(const char *path, struct caller *out, struct error *err)
{
	char *directory = find_directory(path, err);

	if (!directory)
		return -1;
	*out = (struct caller){ .directory = directory,
		                .logical = find_logical(path ? path : ".", directory),
		                .umask = umask(0) };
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
		                .logical = value_strdup(map, value_get(map, "pwd") ? "pwd" : "cwd"),
		                .umask = value_int(map, "umask", 022) & 0777 };
	value_strv(map, "callerEnv", &out->env);
	return true;
}
