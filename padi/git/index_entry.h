/* git/index_entry.h: take apart git's listing of an index. */
#pragma once
#include "padi/git/command.h"

#define INDEX_LISTING WORDS("ls-files", "--stage", "-v", "-z")

struct index_entry {
	const char *path; /* borrows from the listing */
	char id[65];
	bool is_submodule, skips_worktree, assumed_unchanged;
};

/* Take the next entry off what INDEX_LISTING has printed. False at the end. */
bool index_entry_take(struct bytes *listing, struct index_entry *out);
