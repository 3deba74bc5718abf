/* view.h: read a repository with git or gh, so that nothing that it names is run.
 *
 * git has no option to ignore a repository's config. But it takes that config from the "common
 * directory", which GIT_COMMON_DIR can move. A view is a private folder that stands in for it, with
 * links to the repository's data and a config of only the allowed settings (allowlist.h). The real
 * config is read once, by `git config`, which runs nothing; rewriting it later changes no view. The
 * user's own config applies as usual. Every call blocks. */
#pragma once
#include "padi/git/command.h"
#include "padi/git/layout.h"

/* Set directory and leave the rest zero. It is opened at its first use, and serves any number of
 * commands. */
struct git_view {
	const char *directory; /* anywhere in the repository; borrowed */
	/* git checks who owns a repository, but not who owns its submodules. */
	bool is_submodule;

	struct layout layout;
	struct buf settings; /* all of them, as for config_entry_next */
	struct strv dropped_filters;
	char *folder;    /* NULL until it is open */
	struct strv env; /* makes git use the view, in whatever directory it runs */

	/* So that a scan asks nothing twice. */
	bool submodules_listed;
	struct strv submodules; /* their paths in the index, sorted */
	struct git_view *first_inner, *next_inner;
	char *inner_directory;
};

/* Views are made below the machine folder, or beside the sockets if that cannot be written to.
 * Deletes those that an earlier padi has left. */
void git_views_init(const char *machine, const char *sockets);
/* Whether views are made in that folder, whose path has no links. */
bool git_views_are_in(const char *folder);

/* Harmless if it is open. Fails as git_run does, also where git's safe.directory refuses. */
int git_view_open(struct git_view *view, struct error *err);
void git_view_free(struct git_view *view);
/* The view of the submodule that is checked out in directory. The parent owns it. */
struct git_view *git_view_of_submodule(struct git_view *parent, const char *directory);
/* Spare the view from listing the index for them. */
void git_view_note_submodules(struct git_view *view, const struct strv *paths);

/* As git_read and git_ask. Only the limits and the input of how are used, and it may be NULL. */
int git_view_read(struct git_view *view, const struct child_request *how, const char *const *words,
                  struct child_result *result, struct error *err);
char *git_view_ask(struct git_view *view, const char *const *words);
/* The value that the user's own git would use, allowed or not; NULL if there is none. key is in
 * lower case, except for a subsection. The result lasts as long as the view. */
const char *git_view_setting(struct git_view *view, const char *key);
/* Whether the open repository may lack objects that its remote has. */
bool git_view_is_partial_clone(const struct git_view *view);
