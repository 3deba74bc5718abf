/* ssh_command.h: the ssh command for a host. kolu adds only options that the user's config does not
 * set, and none that affects keys or trust. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Refuse a name that ssh, or a shell that ssh passes it to, could take for anything but a host. */
int ssh_check_host(const char *host, struct error *err);

/* Fill the empty *argv with the command that runs /bin/sh on the host, and return its connect
 * timeout in milliseconds. Unless may_prompt, ssh fails where it would prompt. */
int64_t ssh_command(const char *host, bool may_prompt, struct strv *argv);
