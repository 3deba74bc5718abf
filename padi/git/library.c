#include "padi/git/library.h"

#include <pthread.h>
#include <sys/stat.h>

enum { OBJECT_CACHE_BYTES = 16 * MIB };

static void start_libgit2(void)
{
	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)OBJECT_CACHE_BYTES);
	/* git does not hash what it reads either. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
}

static void libgit2_prepare(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libgit2);
}

void config_freep(git_config **config)
{
	git_config_free(*config);
}

char *config_text(git_config *config, const char *name)
{
	git_buf found = { 0 };
	char *text = config && git_config_get_string_buf(&found, config, name) == 0 && found.size
	                     ? xstrdup(found.ptr)
	                     : NULL;

	git_buf_dispose(&found);
	return text;
}

bool config_flag(git_config *config, const char *name)
{
	int on = 0;

	return config && git_config_get_bool(&on, config, name) == 0 && on;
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

git_config *library_config(const char *common_dir)
{
	git_config *config = NULL;

	libgit2_prepare();
	if (git_config_new(&config) == 0 &&
	    add_file(config, common_dir, "config", GIT_CONFIG_LEVEL_LOCAL) == 0 &&
	    (!config_flag(config, "extensions.worktreeconfig") ||
	     add_file(config, common_dir, "config.worktree", GIT_CONFIG_LEVEL_APP) == 0))
		return config;
	git_config_free(config);
	return NULL;
}

git_repository *library_open(const struct layout *l)
{
	git_repository *repository = NULL;

	/* libgit2 cannot be timed out, and might hang with a lock that all repositories share. */
	if (layout_is_networked(l))
		return NULL;
	/* Nor does it open most with extensions, and it leaks memory in looking for them. */
	AUTO(config_freep) git_config *config = library_config(l->common_dir);
	if (!config || config_flag(config, "core.repositoryformatversion"))
		return NULL;
	if (git_repository_open_ext(&repository, layout_directory(l), GIT_REPOSITORY_OPEN_NO_SEARCH,
	                            NULL) < 0)
		return NULL;
	return repository;
}

void repository_freep(git_repository **repository)
{
	git_repository_free(*repository);
}
