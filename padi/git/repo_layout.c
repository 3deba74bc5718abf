#include "padi/git/repo_layout.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "padi/git/libgit2_config.h"

void repo_layout_free(struct repo_layout *repo)
{
	free(repo->top);
	free(repo->git_dir);
	free(repo->common_dir);
	free(repo->main_root);
	*repo = (struct repo_layout){ 0 };
}

struct repo_layout repo_layout_copy(const struct repo_layout *repo)
{
	return (struct repo_layout){ xstrdup(repo->top), xstrdup(repo->git_dir),
		                     xstrdup(repo->common_dir), xstrdup(repo->main_root) };
}

bool repo_layout_equal(const struct repo_layout *a, const struct repo_layout *b)
{
	return streq_ptr(a->top, b->top) && streq_ptr(a->git_dir, b->git_dir) &&
	       streq_ptr(a->common_dir, b->common_dir) && streq_ptr(a->main_root, b->main_root);
}

bool repo_layout_is_networked(const struct repo_layout *repo)
{
	static const unsigned TYPES[] = { NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
		                          CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC };
	struct statfs fs;

	if (statfs(repo_layout_cwd(repo), &fs) == 0)
		for (size_t i = 0; i < COUNT(TYPES); i++)
			if ((unsigned)fs.f_type == TYPES[i])
				return true;
	return false;
}

static char *resolve(const char *directory, const char *path)
{
	AUTO(freep) char *joined = xasprintf("%s/%s", *path == '/' ? "" : directory, path);

	return realpath(joined, NULL);
}

/* Whether git_dir, which may be NULL, is a git directory. If so, git_dir and common_dir are set. */
static bool try_git_dir(const char *git_dir, struct repo_layout *repo)
{
	if (!git_dir || !path_exists(git_dir, "HEAD"))
		return false;
	AUTO(freep) char *link = path_read_line(git_dir, "commondir");
	AUTO(freep) char *common = link ? resolve(git_dir, link) : xstrdup(git_dir);

	if (!common || !path_exists(common, "objects") || !path_exists(common, "refs"))
		return false;
	*repo = (struct repo_layout){ .git_dir = xstrdup(git_dir), .common_dir = xstrdup(common) };
	return true;
}

/* Where the .git in directory leads, or NULL. link is its content, or NULL if it is not a file. */
static char *follow_dot_git(const char *directory, const char *link)
{
	const char *target = link ? text_after(link, "gitdir: ") : ".git";

	return target ? resolve(directory, target) : NULL;
}

static bool dot_git_leads_to(const char *directory, const char *git_dir)
{
	AUTO(freep) char *link = path_read_line(directory, ".git");
	AUTO(freep) char *target = follow_dot_git(directory, link);

	return streq_ptr(target, git_dir);
}

/* Set top and main_root. found_in is the directory whose .git led to the repository, or NULL. */
static void find_checkouts(const char *found_in, struct repo_layout *repo)
{
	AUTO(libgit2_config_freep) git_config *config = libgit2_config_open(repo->common_dir);
	AUTO(freep) char *configured = libgit2_config_text(config, "core.worktree");
	const char *last = strrchr(repo->common_dir, '/');
	bool bare = libgit2_config_flag(config, "core.bare"), linked = repo_layout_is_linked(repo);
	char *main_top = configured && !bare ? resolve(repo->common_dir, configured) : NULL;

	if (!main_top && found_in && !linked)
		main_top = xstrdup(found_in);
	if (!main_top && (streq(last, "/.git") || streq(last, "/.bare")))
		main_top = resolve(repo->common_dir, "..");
	const char *top = linked ? found_in : bare ? NULL : main_top;
	/* A folder is no use as the top if git, run there, would find some other repository. */
	repo->top = top && dot_git_leads_to(top, repo->git_dir) ? xstrdup(top) : NULL;
	repo->main_root = main_top ? main_top : xstrdup(repo->common_dir);
}

/* Returns 0, -EAGAIN if the search should go on upwards, or -ENOENT. */
static int search_folder(const char *folder, struct repo_layout *out)
{
	AUTO(freep) char *link = path_read_line(folder, ".git");
	AUTO(freep) char *git_dir = follow_dot_git(folder, link);

	if (try_git_dir(git_dir, out))
		find_checkouts(folder, out);
	else if (link)
		return -ENOENT; /* a checkout that has lost its repository is not part of another */
	else if (try_git_dir(folder, out))
		find_checkouts(NULL, out);
	else
		return -EAGAIN;
	return 0;
}

int repo_layout_search(const char *directory, void (*visit)(void *context, const char *folder),
                       void *context, struct repo_layout *out)
{
	AUTO(freep) char *folder = realpath(directory, NULL);
	struct stat first, st;

	if (!folder || stat(folder, &first) < 0)
		return errno == ENOTDIR ? -ENOENT : -errno;
	do {
		if (visit)
			visit(context, folder);
		int rc = search_folder(folder, out);
		if (rc != -EAGAIN)
			return rc;
		if (streq(folder, "/"))
			break;
		char *slash = strrchr(folder, '/');
		slash[slash == folder] = 0;
	} while (stat(folder, &st) == 0 && st.st_dev == first.st_dev);
	return -ENOENT;
}

int repo_layout_find(const char *path, struct repo_layout *out, struct error *err)
{
	if (*path != '/')
		return FAIL(err, ERR_RELATIVE_REPO,
		            "the repository's path must be absolute, not '%s'", path);
	int rc = repo_layout_search(path, NULL, NULL, out);
	if (rc == 0)
		return 0;
	if (rc == -ENOENT && access(path, F_OK) == 0)
		return FAIL(
		        err, ERR_NOT_A_REPOSITORY,
		        "%s is not in a git repository; use one that is, or run `git init` there",
		        path);
	return FAIL(err, ERR_NOT_A_REPOSITORY, "cannot use the repository at %s: %s", path,
	            strerror(-rc));
}

bool repo_layout_is_top(const char *directory, struct repo_layout *out)
{
	AUTO(freep) char *real = realpath(directory, NULL);

	return real && repo_layout_search(real, NULL, NULL, out) == 0 && streq_ptr(out->top, real);
}
