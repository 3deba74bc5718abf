/* library.h: libgit2, for the repositories that it may be used on. Every call may
 * block. */
#pragma once
#include <git2.h>

#include "padi/git/layout.h"

/* NULL if it is not for libgit2. The caller frees. libgit2 1.5 leaks 20 KiB each time that a
 * regular expression does not match, so keep from its calls on remotes, upstreams and submodules.
 */
git_repository *library_open(const struct layout *l);
void repository_freep(git_repository **repository);
/* What the repository itself says of its main checkout, or NULL. The caller frees. */
git_config *library_config(const char *common_dir);
/* NULL if it is not set. The caller frees. */
char *config_text(git_config *config, const char *name);
bool config_flag(git_config *config, const char *name);
void config_freep(git_config **config);
