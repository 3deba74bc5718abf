/* remote.h: what a remote's URL says, and what of it may be shown. */
#pragma once
#include "proto/lib/base.h"

/* text with each URL in it less its user and password, and its query. An ssh URL keeps its user,
 * which is no secret. The caller frees. */
char *remote_redact(const char *text);
/* Whether the URL names another machine, and so might be GitHub. */
bool remote_has_host(const char *url);
