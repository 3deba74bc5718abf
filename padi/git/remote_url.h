/* remote_url.h: inspect a remote's URL, and make it fit to show. */
#pragma once
#include "proto/lib/base.h"

/* A copy of text in which no URL has a user, a password or a query. An ssh URL keeps its user,
 * which is not a secret. The caller frees. */
char *remote_url_redact(const char *text);
/* Whether the URL names another machine, and so might be GitHub. */
bool remote_url_has_host(const char *url);
