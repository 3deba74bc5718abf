/* provision.h: copy this build of kolu to a host. */
#pragma once
#include "clients/remote/remote.h"

/* Append, each after a space, the machines (as `uname -m` says) that there is a bundle for: ours,
 * and those of the bundles that the user has supplied. */
void provision_machines(struct buf *out);

/* The host is as its greeting said. If there is no bundle for it, the failure says what to do. */
int provision(const struct remote *r, const char *system, const char *machine, struct error *err);
