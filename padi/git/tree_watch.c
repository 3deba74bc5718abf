#include "padi/git/tree_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "padi/git/head_and_upstream.h"
#include "padi/git/porcelain.h"
#include "padi/git/status.h"
#include "proto/lib/fd.h"

/* Below the home, the folders on the way to the file are watched too, as they may not exist yet. */
static void watch_absolute_path(struct inotify_set *watches, const char *path)
{
	const char *home = getenv("HOME"), *rest = home ? path_below(path, home) : NULL;
	AUTO(freep) char *folder = path_parent(path);

	inotify_set_add_file(watches, rest ? home : folder, rest ? rest : strrchr(path, '/') + 1,
	                     0);
}

void tree_watch_usual_rules(const struct repo_layout *repo, struct inotify_set *watches)
{
	const char *home = getenv("HOME"), *xdg = getenv("XDG_CONFIG_HOME");

	inotify_set_add_file(watches, repo->git_dir, "config.worktree", 0);
	inotify_set_add_file(watches, repo->common_dir, "config", 0);
	inotify_set_add_file(watches, repo->common_dir, "info/exclude", 0);
	inotify_set_add_file(watches, repo->common_dir, "info/attributes", 0);
	for (const char *const *name = WORDS("config", "ignore", "attributes"); *name; name++) {
		AUTO(freep)
		char *path = xdg && *xdg == '/'
		                     ? xasprintf("%s/git/%s", xdg, *name)
		                     : xasprintf("%s/.config/git/%s", home ? home : "", *name);

		watch_absolute_path(watches, path);
	}
	if (home)
		inotify_set_add_file(watches, home, ".gitconfig", 0);
}

void tree_watch_rules(const struct repo_layout *repo, struct inotify_set *watches)
{
	inotify_set_add_file(watches, repo->git_dir, "index", 0);
	tree_watch_usual_rules(repo, watches);
}

/* The config, ignore or attribute file that the entry names, or NULL. The caller frees. */
static char *configured_path(const struct repo_layout *repo, const struct config_entry *entry)
{
	AUTO(freep) char *key = xstrndup((const char *)entry->key.ptr, entry->key.len);
	bool is_include = streq(key, "include.path") || fnmatch("includeif.*.path", key, 0) == 0;
	const char *home = getenv("HOME"), *value = entry->value;

	if (!value || !*value || !home ||
	    (!is_include && !word_in(key, "core.excludesfile core.attributesfile")))
		return NULL;
	if (*value == '/')
		return xstrdup(value);
	if (starts_with(value, "~/"))
		return xasprintf("%s%s", home, value + 1);
	if (is_include)
		return xasprintf("%s/%s", entry->from_repository ? repo->common_dir : home, value);
	return xasprintf("%s/%s", repo->top, value);
}

void tree_watch_configured_rules(const struct repo_layout *repo, struct safe_view *view,
                                 struct inotify_set *watches)
{
	struct config_entry entry;
	struct stat st;

	safe_view_open(view, NULL);
	for (struct bytes rest = buf_bytes(&view->settings);
	     porcelain_config_entry(&rest, &entry);) {
		AUTO(freep) char *path = configured_path(repo, &entry);

		/* The setting may be /dev/null, which every program writes to. */
		if (path && (stat(path, &st) < 0 || S_ISREG(st.st_mode)))
			watch_absolute_path(watches, path);
	}
}

/* A breadth-first walk of one checkout or submodule. Paths are relative to its top. */
struct tree_walk {
	struct safe_view *view;
	const struct tracked_folders *tracked;
	struct inotify_set *watches;
	const char *prefix; /* of the paths in events: "", or a submodule's path and a slash */
	struct strv queue;
	/* These join the queue unless they are ignored. git is asked about them in one batch. */
	struct strv untracked;
};

static int walk_folders(struct tree_walk *walk, const struct strv *folders);

static char *join(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, *folder && *name ? "/" : "", name);
}

static void enqueue(struct tree_walk *walk, const char *path)
{
	if (strv_has_sorted(&walk->tracked->folders, path) ||
	    strv_has_sorted(&walk->tracked->submodules, path))
		strv_add(&walk->queue, path);
	else /* The dot keeps git from reading a name as pathspec magic. */
		strv_take(&walk->untracked, xasprintf("./%s", path));
}

static int enqueue_unignored(struct tree_walk *walk)
{
	AUTO(strv_free) struct strv untracked = walk->untracked, ignored = { 0 };

	walk->untracked = (struct strv){ 0 };
	if (status_hides_untracked(walk->view))
		return 0;
	int status = safe_view_lines(walk->view, &(struct safe_view_options){ .input = &untracked },
	                             WORDS("check-ignore", "--no-index", "--stdin", "-z"), &ignored,
	                             NULL);
	if (status != 0 && status != 1)
		return -1;
	/* git prints the ignored ones in the order given. */
	for (size_t i = 0, next = 0; i < untracked.count; i++)
		if (next < ignored.count && streq(ignored.items[next], untracked.items[i]))
			next++;
		else
			strv_add(&walk->queue, untracked.items[i] + strlen("./"));
	return 0;
}

int tree_watch_submodule(struct safe_view *parent, const struct repo_layout *repo,
                         const char *prefix, struct inotify_set *watches)
{
	AUTO(tracked_folders_free) struct tracked_folders tracked = { 0 };
	struct safe_view *view = safe_view_of_submodule(parent, repo->top);
	struct tree_walk walk = { view, &tracked, watches, .prefix = prefix };

	tree_watch_rules(repo, walk.watches);
	tree_watch_configured_rules(repo, view, walk.watches);
	head_watch_commit(repo, walk.watches);
	return tracked_folders_read(view, &tracked, NULL) < 0 ? -1 : walk_folders(&walk, NULL);
}

/* Whether folder is a checkout of its own. If it is not, watch for its .git to become complete. */
static bool is_checkout(const struct tree_walk *walk, const char *folder, struct repo_layout *out)
{
	if (repo_layout_search(folder, NULL, NULL, out) == 0 && streq_ptr(out->top, folder))
		return true;
	for (const char *const *part = WORDS(".git/HEAD", ".git/refs", ".git/objects"); *part;
	     part++)
		inotify_set_add_file(walk->watches, folder, *part, 0);
	return false;
}

static bool is_folder(DIR *listing, const struct dirent *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(st.st_mode);
}

static void enqueue_children(struct tree_walk *walk, const char *folder, const char *path)
{
	AUTO(closep) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return;
	fd_take(&fd);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!is_folder(listing, entry) || word_in(entry->d_name, ". .. .git"))
			continue;
		AUTO(freep) char *child = join(path, entry->d_name);
		enqueue(walk, child);
	}
	closedir(listing);
}

static int visit_folder(struct tree_walk *walk, const char *path)
{
	AUTO(freep) char *folder = join(walk->view->directory, path);
	AUTO(freep) char *prefix = xasprintf("%s%s%s", walk->prefix, path, *path ? "/" : "");
	AUTO(repo_layout_free) struct repo_layout nested = { 0 };
	bool is_submodule = strv_has_sorted(&walk->tracked->submodules, path);

	/* In a home that is a checkout, each scan's own view would cause the next scan. */
	if (safe_view_is_parent_folder(folder))
		return 0;
	inotify_set_add_folder(walk->watches, folder, prefix);
	if (*path && path_exists(folder, ".git") &&
	    !strv_has_sorted(&walk->tracked->folders, path) && is_checkout(walk, folder, &nested))
		return is_submodule
		               ? tree_watch_submodule(walk->view, &nested, prefix, walk->watches)
		               : 0;
	if (!is_submodule)
		enqueue_children(walk, folder, path);
	return 0;
}

static int walk_folders(struct tree_walk *walk, const struct strv *folders)
{
	int rc = 0;

	if (!folders)
		strv_add(&walk->queue, "");
	for (size_t i = 0; folders && i < folders->count; i++)
		enqueue(walk, folders->items[i]);
	for (size_t next = 0; rc == 0 && !inotify_set_is_incomplete(walk->watches);) {
		if (next < walk->queue.count)
			rc = visit_folder(walk, walk->queue.items[next++]);
		else if (walk->untracked.count)
			rc = enqueue_unignored(walk);
		else
			break;
	}
	strv_free(&walk->queue);
	strv_free(&walk->untracked);
	return rc;
}

int tree_watch_folders(struct safe_view *view, const struct tracked_folders *tracked,
                       const struct strv *folders, struct inotify_set *watches)
{
	return walk_folders(&(struct tree_walk){ view, tracked, watches, .prefix = "" }, folders);
}
