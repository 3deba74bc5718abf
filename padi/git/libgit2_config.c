#include "padi/git/libgit2_config.h"

#include <pthread.h>
#include <sys/stat.h>

enum { OBJECT_CACHE_BYTES = 16 * MIB };

static void init_libgit2(void)
{
	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)OBJECT_CACHE_BYTES);
	/* git does not verify the hash of each object that it reads either. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	/* A snapshot's trees name blobs that only the repository has. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
}

void libgit2_config_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_libgit2);
}

static int add_file(git_config *config, const char *directory, const char *name,
                    git_config_level_t level)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, name);
	struct stat st;

	if (stat(path, &st) == 0 && !S_ISREG(st.st_mode))
		return -1;
	return git_config_add_file_ondisk(config, path, level, NULL, 0);
}

git_config *libgit2_config_open(const char *common_dir)
{
	git_config *config = NULL;

	libgit2_config_init();
	if (git_config_new(&config) == 0 &&
	    add_file(config, common_dir, "config", GIT_CONFIG_LEVEL_LOCAL) == 0 &&
	    (!libgit2_config_flag(config, "extensions.worktreeconfig") ||
	     add_file(config, common_dir, "config.worktree", GIT_CONFIG_LEVEL_APP) == 0))
		return config;
	git_config_free(config);
	return NULL;
}

void libgit2_config_freep(git_config **config)
{
	git_config_free(*config);
}

char *libgit2_config_text(git_config *config, const char *key)
{
	AUTO(git_buf_dispose) git_buf found = { 0 };

	if (!config || git_config_get_string_buf(&found, config, key) < 0 || !found.size)
		return NULL;
	return xstrdup(found.ptr);
}

bool libgit2_config_flag(git_config *config, const char *key)
{
	int on = 0;

	return config && git_config_get_bool(&on, config, key) == 0 && on;
}
