/* bundle.h: kolu's programs with their libraries and loader, to run on any Linux of one machine
 * type.
 *
 *     BUILD-MACHINE/
 *       bin/       the programs
 *       lib/       their libraries, and `loader`
 *       kolu       a script that installs the bundle wherever it is, and runs bin/kolu
 *       manifest   until it is installed: "kolu-bundle 1", then HASH SIZE PATH for each file
 *       home       once it is installed: its absolute path
 *       users/     an empty file for each host that has run it, as a home may be shared
 *
 * Installing (`kolu relay settle`) writes the loader's absolute path into each program. From then
 * on they are ordinary executables. They need no wrapper and no variable, so nothing leaks into
 * shells, and they can be started from a descriptor or from /proc/PID/exe. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

enum { BUNDLE_MAX = 512 * MIB };
#define BUNDLE_MANIFEST_HEAD "kolu-bundle 1\n"

/* The type of this machine, as `uname -m` prints it. */
const char *bundle_machine(void);
/* The names of this build's folder and of its archive. The caller frees. */
char *bundle_name(const char *machine);
char *bundle_file_name(const char *machine);

/* Append a tar archive of the programs beside this one. */
int bundle_pack(struct buf *archive, struct error *err);

/* Verify the bundle in the working directory, patch it for the absolute path home, and rename it to
 * home. If a bundle is there already, only its files that differ are replaced. */
int bundle_install(const char *home, struct error *err);

/* A path to kolu that stays valid after an upgrade, for the caller to free. In a bundle that was
 * copied here it goes through the link current-MACHINE, which each upgrade moves. */
char *bundle_stable_path(void);

/* These two do nothing unless this program is in a bundle that was copied here. The first adds this
 * host to the bundle's users/. */
void bundle_mark_used(void);
/* Make this bundle the current one. Remove unused bundles and interrupted uploads. */
void bundle_gc(void);
