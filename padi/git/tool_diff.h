/* tool_diff.h: the verb git_getDiff, which gives one file's unified diff as a list of hunks. */
#pragma once
#include "padi/git/tool_status.h"

/* Blocks. */
int tool_diff_get(const struct repo_layout *repo, value *args, struct pack *out, struct error *err);

/* Add the reply's fields for a patch that git has printed. */
void tool_diff_pack_patch(struct bytes patch, const char *old_name, const char *new_name,
                          struct pack *out);
/* Append the patch that git would print for a new file with this content. */
void tool_diff_new_file_patch(struct bytes content, struct buf *patch);
