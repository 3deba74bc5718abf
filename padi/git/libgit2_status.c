#include "padi/git/libgit2_status.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "padi/git/command.h"
#include "proto/lib/fd.h"

/* About 5,000 files. libgit2 takes as long to load a larger index as git to check a few paths. */
enum { INDEX_MAX = 512 * KIB, RULES_MAX = MIB };

static bool mentions(const char *path, const char *const *words)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	AUTO(buf_free) struct buf text = { 0 };
	struct stat st;

	if (fd < 0)
		return false;
	buf_byte(&text, '\n');
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || fd_read_all(fd, RULES_MAX, &text) < 0)
		return true;
	for (; *words; words++)
		if (memmem(text.ptr, text.len, *words, strlen(*words)))
			return true;
	return false;
}

/* It drops a negation whose target is in another file. git follows no link to a .gitignore. */
bool plain_misreads_ignores(const char *path)
{
	struct stat st;

	return mentions(path, WORDS("\n!", "\xef\xbb\xbf")) ||
	       (lstat(path, &st) == 0 && S_ISLNK(st.st_mode));
}

bool plain_misreads_attributes(const char *path)
{
	return mentions(path, WORDS("filter", "text", "eol", "crlf", "ident", "encoding"));
}

char *plain_users_file(const char *name)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (config && *config == '/')
		return xasprintf("%s/git/%s", config, name);
	return xasprintf("%s/.config/git/%s", home ? home : "", name);
}

static bool is_set_to(git_config *config, const char *name, const char *usual)
{
	AUTO(freep) char *text = config_text(config, name);

	return !text || (usual && streq(text, usual));
}

/* libgit2 skips an include with this condition. Its own matching of names leaks memory. */
static int is_skipped_include(const git_config_entry *entry, void *context UNUSED)
{
	return starts_with(entry->name, "includeif.hasconfig:");
}

static bool has_plain_settings(git_repository *repository)
{
	AUTO(config_freep) git_config *c = NULL;

	for (const char *const *name =
	             WORDS("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT");
	     *name; name++)
		if (getenv(*name))
			return false;
	if (git_repository_config_snapshot(&c, repository) < 0)
		return false;
	if (git_config_foreach(c, is_skipped_include, NULL))
		return false;
	for (const char *const *name = WORDS("core.sparsecheckout", "core.ignorecase",
	                                     "core.ignorestat", "extensions.worktreeconfig");
	     *name; name++)
		if (config_flag(c, *name))
			return false;
	return is_set_to(c, "core.autocrlf", "false") && is_set_to(c, "core.symlinks", "true") &&
	       is_set_to(c, "status.showuntrackedfiles", "normal") &&
	       is_set_to(c, "core.excludesfile", NULL) && is_set_to(c, "core.attributesfile", NULL);
}

static bool has_plain_rules(const struct layout *l)
{
	AUTO(freep) char *exclude = xasprintf("%s/info/exclude", l->common_dir);
	AUTO(freep) char *attributes = xasprintf("%s/info/attributes", l->common_dir);
	AUTO(freep) char *users_ignores = plain_users_file("ignore");
	AUTO(freep) char *users_attributes = plain_users_file("attributes");

	return !plain_misreads_ignores(exclude) && !plain_misreads_ignores(users_ignores) &&
	       !plain_misreads_attributes(attributes) &&
	       !plain_misreads_attributes(users_attributes);
}

git_repository *plain_open(const struct layout *l)
{
	AUTO(freep) char *index = xasprintf("%s/index", l->git_dir);
	struct stat st;

	/* git can be timed out, which a thread of ours cannot. */
	if ((stat(index, &st) == 0 && (!S_ISREG(st.st_mode) || st.st_size > INDEX_MAX)) ||
	    !has_plain_rules(l))
		return NULL;
	git_repository *repository = library_open(l);
	if (repository && has_plain_settings(repository))
		return repository;
	git_repository_free(repository);
	return NULL;
}

static bool is_plain_entry(const git_index_entry *e)
{
	return e->mode != GIT_FILEMODE_COMMIT && !git_index_entry_is_conflict(e) &&
	       !(e->flags & GIT_INDEX_ENTRY_VALID) &&
	       !(e->flags_extended & GIT_INDEX_ENTRY_EXTENDED_FLAGS);
}

int plain_tracked(git_repository *repository, struct tracked *t)
{
	git_index *index;
	bool plain = true;

	if (git_repository_index(&index, repository) < 0)
		return -1;
	for (size_t i = 0; plain && i < git_index_entrycount(index); i++) {
		const git_index_entry *e = git_index_get_byindex(index, i);

		plain = is_plain_entry(e);
		tracked_add(t, e->path, false);
	}
	git_index_free(index);
	tracked_finish(t);
	if (!plain)
		tracked_free(t);
	return plain ? 0 : -1;
}

static bool has_all(unsigned flags, unsigned wanted)
{
	return (flags & wanted) == wanted;
}

int64_t plain_count(git_repository *repository)
{
	git_status_options options = { .version = GIT_STATUS_OPTIONS_VERSION,
		                       .flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED };
	git_status_list *list;
	unsigned seen = 0;

	if (git_status_list_new(&list, repository, &options) < 0)
		return -1;
	size_t count = git_status_list_entrycount(list);
	for (size_t i = 0; i < count; i++)
		seen |= git_status_byindex(list, i)->status;
	git_status_list_free(list);

	/* Whether something gone and something new are one line or two is for git to say: it may be
	 * a rename, or a file that has become a folder. */
	if (has_all(seen, GIT_STATUS_INDEX_DELETED | GIT_STATUS_INDEX_NEW) ||
	    has_all(seen, GIT_STATUS_INDEX_DELETED | GIT_STATUS_WT_NEW) ||
	    has_all(seen, GIT_STATUS_WT_DELETED | GIT_STATUS_WT_NEW) ||
	    (seen & (GIT_STATUS_WT_TYPECHANGE | GIT_STATUS_INDEX_TYPECHANGE)))
		return -1;
	return (int64_t)count;
}
