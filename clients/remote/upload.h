/* upload.h: copy this build of kolu to a host, where unpack.sh installs it. */
#pragma once
#include "clients/remote/remote.h"

/* Append the machine types (as `uname -m` prints them) for which there is a bundle, each after a
 * space: ours, and those of the bundles that the user has supplied. */
void upload_list_machines(struct buf *out);

/* system and machine come from the greeting "absent". If there is no bundle for them, the error
 * says what to do. */
int upload_bundle(const struct remote *r, const char *system, const char *machine,
                  struct error *err);
