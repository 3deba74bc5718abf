/* tree_watch.h: put inotify watches on every file and folder that can change a checkout's status,
 * except its own HEAD, which head_and_upstream.h watches. Every call blocks. */
#pragma once
#include "padi/git/inotify_set.h"
#include "padi/git/tracked_folders.h"

/* Watch the config, ignore and attribute files in their usual places. */
void tree_watch_usual_rules(const struct repo_layout *repo, struct inotify_set *watches);
/* Watch those and the index. */
void tree_watch_rules(const struct repo_layout *repo, struct inotify_set *watches);
/* Watch such files where a setting names them. */
void tree_watch_configured_rules(const struct repo_layout *repo, struct safe_view *view,
                                 struct inotify_set *watches);

/* Watch these folders, which need not exist, and all below them; NULL is the whole checkout.
 * Submodules are entered, but not ignored folders or other repositories. The view is of the top of
 * the checkout. The walk stops early if watches run out. Returns 0, or -1 if git has failed. */
int tree_watch_folders(struct safe_view *view, const struct tracked_folders *tracked,
                       const struct strv *folders, struct inotify_set *watches);
/* The same for the whole of a checkout inside parent's, with its rules and its HEAD. prefix is its
 * path and a slash. */
int tree_watch_submodule(struct safe_view *parent, const struct repo_layout *repo,
                         const char *prefix, struct inotify_set *watches);
