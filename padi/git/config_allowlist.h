/* config_allowlist.h: which of a repository's own settings git is given when kolu reads it. This is
 * the only such list. Any other setting is dropped, so one that a later git adds has no effect. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* listing is the output of `git config --list --show-scope -z`. The allowed settings of the
 * repository are appended to *file in the syntax of a config file, without credentials in URLs.
 * Each filter that will therefore not run as the repository defines it is added to
 * *dropped_filters. Fails with ERR_GIT_FAILED if the repository needs an unknown extension. */
int config_allowlist_apply(struct bytes listing, struct buf *file, struct strv *dropped_filters,
                           struct error *err);
