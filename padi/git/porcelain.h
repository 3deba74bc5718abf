/* porcelain.h: parsers for what git prints with -z. Most take one item off the front of *in.
 * Results point into the input. */
#pragma once
#include "proto/lib/base.h"

/* The next NUL-terminated field, or NULL if there is no complete one. */
const char *porcelain_field(struct bytes *in);

struct status_line {
	char staged, unstaged; /* git's two letters; ?? is untracked */
	const char *path;
	const char *old_path; /* NULL unless the file was renamed or copied */
};

/* A line of `git status --porcelain -z`. Returns 1, 0 at the end, or -1 if it is malformed. */
int porcelain_status(struct bytes *in, struct status_line *out);
/* The same for `git diff --name-status -z`, whose one letter goes into staged. */
int porcelain_diff(struct bytes *in, struct status_line *out);

static inline bool porcelain_is_unmerged(const struct status_line *line)
{
	return line->staged == 'U' || line->unstaged == 'U' ||
	       (line->staged == line->unstaged && (line->staged == 'A' || line->staged == 'D'));
}

#define PORCELAIN_LIST_INDEX WORDS("ls-files", "--stage", "-v", "-z")

struct index_entry {
	const char *path;
	char id[65];
	bool is_submodule, skips_worktree, assumed_unchanged;
};

/* An entry that PORCELAIN_LIST_INDEX has printed. Returns false at the end. */
bool porcelain_index_entry(struct bytes *in, struct index_entry *out);

struct config_entry {
	bool from_repository; /* and not from the user's or the system's config */
	struct bytes key;     /* in lower case, except for a subsection */
	const char *value;    /* NULL for a key without a value, which means true */
};

/* An entry of `git config --list --show-scope -z`. Returns false at the end. */
bool porcelain_config_entry(struct bytes *in, struct config_entry *out);
/* The "submodule.NAME" whose path is given, in what `git config -z` has listed of a .gitmodules.
 * Returns NULL if there is none. The caller frees. */
char *porcelain_submodule_section(struct bytes gitmodules, const char *path);
