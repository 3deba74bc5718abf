/* allowlist.h: which of a repository's own settings git is given when kolu reads it.
 * This is the only such list. A setting that it does not name is dropped, so one that a later git
 * adds has no effect. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* One entry of the configuration. It borrows from the listing. */
struct config_entry {
	bool from_repository; /* and not from the user or the system */
	struct bytes key;     /* lower case, except for a subsection */
	const char *value;    /* NULL for a key that stands alone, which means true */
};

/* Take an entry off what `git config --list --show-scope -z` has printed. False at the end. */
bool config_entry_next(struct bytes *listing, struct config_entry *out);

/* Append to *file, in the syntax of a config file, the allowed settings of the repository, without
 * credentials in URLs. Add to *dropped_filters the name of each filter that will therefore not run
 * as the repository defines it. Fails, with kind "git-failed", on a format that is not known. */
int allowlist_apply(struct bytes listing, struct buf *file, struct strv *dropped_filters,
                    struct error *err);
