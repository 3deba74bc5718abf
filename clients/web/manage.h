/* manage.h: the forms of `kolu web` that serve nothing: url, enrol, logins and revoke. */
#pragma once
#include "clients/common/command.h"

/* The vault is open. */
int manage_run(const struct invocation *in, struct error *err);
/* The address that logs in, of the server that was started last. */
int manage_print_url(struct error *err);
