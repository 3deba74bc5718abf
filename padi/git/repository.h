/* git/repository.h: the repository that a request names. Every call blocks. */
#pragma once
#include "padi/git/view.h"

#define WORKTREES_FOLDER ".worktrees"
/* Starts the first entry in the reflog of a branch that kolu has made. "ID from REF" follows. */
#define BRANCH_MARK "kolu: created for terminal "

/* path is absolute, and anywhere in it. Kinds "relative-repo" and "not-a-repository". */
int repository_find(const char *path, struct layout *out, struct error *err);
/* Whether directory is itself the top of a checkout. Free *out in either case. */
bool repository_is_at(const char *directory, struct layout *out);

/* The id of the commit that revision names, or NULL. The caller frees. */
char *repository_commit(struct git_view *view, const char *revision);
/* The ref that revision names or points to, such as refs/heads/main, or NULL. The caller frees. */
char *repository_full_name(struct git_view *view, const char *revision);
/* The number of commits that `git rev-list` lists for these arguments, or -1. */
int64_t repository_count(struct git_view *view, const char *const *revisions);
/* What follows BRANCH_MARK in the branch's reflog, or NULL if kolu did not make it. The caller
 * frees. */
char *repository_branch_mark(struct git_view *view, const char *branch);

/* As git_view_read, and each line that git prints is added to *out. Returns 0 or -1. */
int repository_lines(struct git_view *view, const char *const *words, struct strv *out,
                     struct error *err);
/* As git_run, for a command whose output is of no use. Returns 0 or -1. */
int repository_run(const struct child_request *how, const char *const *words, struct error *err);
/* The same for one that writes the config. It is tried again, as git fails if another has the lock.
 */
int repository_configure(const struct child_request *how, const char *const *words,
                         struct error *err);
