/* repo_layout.h: find the repository that a directory is in, and where it keeps its parts. This
 * reads the files itself, so it works for formats that libgit2 cannot open. Calls may block. */
#pragma once
#include "padi/git/path_helpers.h"
#include "proto/lib/error.h"

/* The paths have no symbolic links. Zero-initialised is no repository. */
struct repo_layout {
	char *top;        /* the checkout; NULL in a bare repository */
	char *git_dir;    /* holds the checkout's HEAD and index */
	char *common_dir; /* holds the refs, objects and config that all worktrees share */
	char *main_root;  /* the main checkout, or the bare repository */
};

void repo_layout_free(struct repo_layout *repo);
struct repo_layout repo_layout_copy(const struct repo_layout *repo);
bool repo_layout_equal(const struct repo_layout *a, const struct repo_layout *b);

static inline bool repo_layout_is_linked(const struct repo_layout *repo)
{
	return !streq(repo->git_dir, repo->common_dir);
}

/* The folder that stands for the repository in results and messages. */
static inline const char *repo_layout_root(const struct repo_layout *repo)
{
	return repo->top ? repo->top : repo->main_root;
}

/* The folder to run git in. */
static inline const char *repo_layout_cwd(const struct repo_layout *repo)
{
	return repo->top ? repo->top : repo->git_dir;
}

/* Whether the file system is one that other machines may change, and that may hang. */
bool repo_layout_is_networked(const struct repo_layout *repo);

/* Search upwards from directory, as git does. visit, unless it is NULL, is called just before each
 * folder is searched. Returns 0 or a negative errno, which is -ENOENT if there is no repository or
 * no such directory. */
int repo_layout_search(const char *directory, void (*visit)(void *context, const char *folder),
                       void *context, struct repo_layout *out);
/* The same for a path that a user gave. Fails with ERR_RELATIVE_REPO or ERR_NOT_A_REPOSITORY. */
int repo_layout_find(const char *path, struct repo_layout *out, struct error *err);
/* Whether directory is itself the top of a checkout. Free *out in either case. */
bool repo_layout_is_top(const char *directory, struct repo_layout *out);
