/* bundle.h: kolu's programs with their libraries and loader, to run on any Linux of one machine
 * type.
 *
 *     BUILD-MACHINE/
 *       bin/       the programs
 *       lib/       their libraries, and `loader`
 *       kolu       a script that settles the bundle wherever it finds itself, and runs bin/kolu
 *       manifest   until it is settled: "kolu-bundle 1", then HASH SIZE PATH for each file
 *       home       once it is settled: where
 *       users/     an empty file for each host that has run it, as a home may be shared
 *
 * Settling writes the loader's absolute path into each program. From then on they are ordinary
 * executables: they need no wrapper and no variable, so nothing leaks into shells, and one can be
 * started from a descriptor or from /proc/PID/exe. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

enum { BUNDLE_MAX = 512 * MIB };
#define BUNDLE_MANIFEST_HEAD "kolu-bundle 1\n"

/* Ours, as `uname -m` says. */
const char *bundle_machine(void);
/* Of this build's folder and of its archive. The caller frees. */
char *bundle_name(const char *machine);
char *bundle_file_name(const char *machine);

/* Append a tar archive of the programs beside this one. */
int bundle_pack(struct buf *archive, struct error *err);

/* Verify the bundle in the working directory, fit it to the absolute path home, and move it there
 * at one stroke. If one is there already, only the files that differ in it are replaced. */
int bundle_settle(const char *home, struct error *err);

/* The path by which to run kolu from now on, for the caller to free: ours, or from a bundle that
 * was copied here, one through the link current-MACHINE, which each upgrade moves. */
char *bundle_lasting_kolu(void);

/* These do nothing unless this program is in a bundle that was copied here. */
void bundle_note_use(void);
/* Make ours the current one. Remove the others that nothing uses, and copies that were cut short.
 */
void bundle_prune(void);
