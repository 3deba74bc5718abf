/* libgit2_config.h: read git's config files with libgit2, which takes no process. Every call may
 * block. A config that is NULL has no settings. */
#pragma once
#include <git2.h>

#include "proto/lib/base.h"

/* Call this, or libgit2_config_open, before any other use of the library. */
void libgit2_config_init(void);
/* The repository's own settings for its main checkout, or NULL if they cannot be read. */
git_config *libgit2_config_open(const char *common_dir);
void libgit2_config_freep(git_config **config);
/* Returns NULL if the key is not set, or is empty. The caller frees. */
char *libgit2_config_text(git_config *config, const char *key);
bool libgit2_config_flag(git_config *config, const char *key);
