#include "padi/git/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/library.h"
#include "proto/lib/fd.h"

void layout_free(struct layout *l)
{
	free(l->top);
	free(l->git_dir);
	free(l->common_dir);
	free(l->main_root);
	*l = (struct layout){ 0 };
}

struct layout layout_copy(const struct layout *l)
{
	return (struct layout){ xstrdup(l->top), xstrdup(l->git_dir), xstrdup(l->common_dir),
		                xstrdup(l->main_root) };
}

bool layout_equal(const struct layout *a, const struct layout *b)
{
	return same_text(a->top, b->top) && same_text(a->git_dir, b->git_dir) &&
	       same_text(a->common_dir, b->common_dir) && same_text(a->main_root, b->main_root);
}

char *layout_read_line(const char *directory, const char *name)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, name);
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	char text[PATH_MAX + 16];
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return NULL;
	ssize_t len = read(fd, text, sizeof text - 1);
	if (len <= 0)
		return NULL;
	while (len && (text[len - 1] == '\n' || text[len - 1] == '\r'))
		len--;
	return xstrndup(text, (size_t)len);
}

bool layout_has(const char *directory, const char *name)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, name);
	struct stat st;

	return lstat(path, &st) == 0;
}

static char *resolve(const char *directory, const char *path)
{
	AUTO(freep) char *joined = xasprintf("%s/%s", *path == '/' ? "" : directory, path);

	return realpath(joined, NULL);
}

bool layout_is_networked(const struct layout *l)
{
	static const unsigned KINDS[] = { NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
		                          CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC };
	struct statfs fs;

	if (statfs(layout_directory(l), &fs) == 0)
		for (size_t i = 0; i < COUNT(KINDS); i++)
			if ((unsigned)fs.f_type == KINDS[i])
				return true;
	return false;
}

/* Takes git_dir, which may be NULL. Whether it is one, and then *l has its two directories. */
static bool adopt(char *git_dir, struct layout *l)
{
	if (git_dir && layout_has(git_dir, "HEAD")) {
		AUTO(freep) char *link = layout_read_line(git_dir, "commondir");
		char *common = link ? resolve(git_dir, link) : xstrdup(git_dir);

		if (common && layout_has(common, "objects") && layout_has(common, "refs")) {
			*l = (struct layout){ .git_dir = git_dir, .common_dir = common };
			return true;
		}
		free(common);
	}
	free(git_dir);
	return false;
}

/* Where the .git in directory leads, or NULL. link is its text, if it is a file. The caller frees.
 */
static char *follow_dot_git(const char *directory, const char *link)
{
	if (!link)
		return resolve(directory, ".git");
	return starts_with(link, "gitdir: ") ? resolve(directory, link + strlen("gitdir: ")) : NULL;
}

static bool leads_to(const char *top, const char *git_dir)
{
	AUTO(freep) char *link = layout_read_line(top, ".git");
	AUTO(freep) char *target = follow_dot_git(top, link);

	return same_text(target, git_dir);
}

/* holder is the directory whose .git led to the repository, or NULL. */
static void find_checkouts(const char *holder, struct layout *l)
{
	AUTO(config_freep) git_config *config = library_config(l->common_dir);
	AUTO(freep) char *elsewhere = config_text(config, "core.worktree");
	const char *last = strrchr(l->common_dir, '/');
	bool bare = config_flag(config, "core.bare"), linked = layout_is_linked(l);
	char *main_top = elsewhere && !bare ? resolve(l->common_dir, elsewhere) : NULL;

	if (!main_top && holder && !linked)
		main_top = xstrdup(holder);
	if (!main_top && (streq(last, "/.git") || streq(last, "/.bare")))
		main_top = resolve(l->common_dir, "..");
	l->top = xstrdup(linked ? holder : bare ? NULL : main_top);
	if (l->top && !leads_to(l->top, l->git_dir)) {
		free(l->top); /* git, if it were run there, would find some other repository */
		l->top = NULL;
	}
	l->main_root = main_top ? main_top : xstrdup(l->common_dir);
}

/* Returns 0, -EAGAIN to go on upwards, or -ENOENT. */
static int look_in(const char *directory, struct layout *out)
{
	AUTO(freep) char *link = layout_read_line(directory, ".git");

	if (adopt(follow_dot_git(directory, link), out))
		find_checkouts(directory, out);
	else if (link)
		return -ENOENT; /* a checkout that has lost its repository is no part of another */
	else if (adopt(xstrdup(directory), out))
		find_checkouts(NULL, out);
	else
		return -EAGAIN;
	return 0;
}

int layout_find(const char *directory, layout_visitor *visit, void *context, struct layout *out)
{
	AUTO(freep) char *at = realpath(directory, NULL);
	struct stat first, st;

	if (!at || stat(at, &first) < 0)
		return errno == ENOTDIR ? -ENOENT : -errno;
	do {
		if (visit)
			visit(context, at);
		int rc = look_in(at, out);
		if (rc != -EAGAIN)
			return rc;
		if (streq(at, "/"))
			break;
		char *slash = strrchr(at, '/');
		slash[slash == at] = 0;
	} while (stat(at, &st) == 0 && st.st_dev == first.st_dev);
	return -ENOENT;
}
