/* ssh.h: the ssh command for a host. kolu adds only what the user's config leaves unsaid, and
 * nothing that bears on keys or on trust. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Whether ssh, and any shell that it hands the name to, can take it for nothing but a host. */
int ssh_check_host(const char *host, struct error *err);

/* Fill the empty *argv with the command that runs /bin/sh on the host, and return for how many
 * milliseconds it may be connecting. Unless may_ask, it fails where it would prompt. */
int64_t ssh_command(const char *host, bool may_ask, struct strv *argv);
