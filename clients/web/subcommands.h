/* subcommands.h: `kolu web url`, `enrol`, `logins` and `revoke`. web.db must be open. */
#pragma once
#include "clients/common/command.h"

int subcommands_run(const struct invocation *in, struct error *err);
/* Print the login URL, with the token, of the server that was started last. */
int subcommands_print_url(struct error *err);
