/* snapshot_scope.h: which files of a checkout are left out of snapshots and patches. Calls block.
 * The view is of the top of the checkout, and paths are relative to that. */
#pragma once
#include "padi/git/safe_view.h"

/* Append kolu's own folders that lie in the checkout, as they do in a home that is one. store is
 * one more such folder, or NULL. */
void snapshot_scope_own_folders(const char *top, const char *store, struct strv *out);
/* Whether path is at or below one of folders. */
bool snapshot_scope_is_within(const char *path, const struct strv *folders);
/* Whether only tracked files count, because this is a home that has told git to list no others. */
bool snapshot_scope_is_tracked_only(struct safe_view *view);
/* Fill the empty *out with those of paths that match an ignore rule, sorted. */
int snapshot_scope_select_ignored(struct safe_view *view, const struct strv *paths,
                                  struct strv *out, struct error *err);
