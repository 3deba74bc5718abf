/* safe_view.h: read a repository with git or gh, without running anything that the repository
 * names, reaching a remote or writing to it.
 *
 * git has no option to ignore a repository's config. But it takes that config from the "common
 * directory", which GIT_COMMON_DIR can move. A view is a private folder that stands in for it, with
 * links to the repository's data and a config of only the settings in config_allowlist.c. The real
 * config is read once, by `git config`, which runs nothing; rewriting it later changes no view. The
 * user's own config applies as usual.
 *
 * Every call blocks, and fails as in git_run.h. err may be NULL. */
#pragma once
#include "padi/git/git_run.h"
#include "padi/git/repo_layout.h"

/* Set directory and leave the rest zero. The view opens at its first use, and then serves any
 * number of commands. */
struct safe_view {
	const char *directory; /* anywhere in the repository; borrowed */
	/* For a submodule: git checks who owns a repository, but not its submodules. */
	bool skips_owner_check;

	struct repo_layout repo;
	struct buf settings;         /* every setting, for porcelain_config_entry */
	struct strv dropped_filters; /* the names of the repository's filters that do not run */
	char *folder;                /* NULL until the view is open */
	struct strv env;             /* makes git use the view, in whatever directory it runs */

	/* Caches, so that one scan runs no command twice. */
	bool submodules_listed;
	struct strv submodules; /* their paths in the index, sorted */
	struct safe_view *first_child, *next_sibling;
};

/* The optional parts of a command. */
struct safe_view_options {
	const struct strv *args;     /* follow the words */
	const struct strv *paths;    /* follow those, as literal pathspecs */
	const struct strv *input;    /* goes to stdin, with a NUL after each string */
	const struct buf *raw_input; /* or else this does, as it is */
	int64_t timeout_ms;
	size_t output_max;
};

/* Views are made below the machine folder, or beside the sockets if that cannot be written to.
 * This deletes the views that an earlier padi has left. */
void safe_view_init(const char *machine, const char *sockets);
/* Whether views are made in this folder, whose path has no symbolic links. */
bool safe_view_is_parent_folder(const char *folder);

/* Does nothing if the view is open. It also fails where git's safe.directory refuses. */
int safe_view_open(struct safe_view *view, struct error *err);
void safe_view_free(struct safe_view *view);
/* The view of the submodule that is checked out in directory. The parent owns it. */
struct safe_view *safe_view_of_submodule(struct safe_view *parent, const char *directory);

/* As git_run_output, for the commands that safe_view.c lists. options may be NULL. */
int safe_view_read(struct safe_view *view, const struct safe_view_options *options,
                   const char *const *words, struct buf *out, struct error *err);
/* The same, but on success each line is appended to *out. With -z, lines end at a NUL. */
int safe_view_lines(struct safe_view *view, const struct safe_view_options *options,
                    const char *const *words, struct strv *out, struct error *err);
/* The output less its last line end; NULL if git failed or printed nothing. The caller frees. */
char *safe_view_text(struct safe_view *view, const char *const *words);

/* The value that the user's own git would use, whether or not it is allowed, or NULL. The key is in
 * lower case, except for a subsection. The result lasts as long as the view. */
const char *safe_view_setting(struct safe_view *view, const char *key_format, ...) PRINTF(2, 3);
/* Whether the repository of an open view may lack objects that its remote has. */
bool safe_view_is_partial_clone(const struct safe_view *view);
