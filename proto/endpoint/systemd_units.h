/* systemd_units.h: kolu's systemd user units, from the side of whoever starts them. Every call may
 * wait for the disk or the manager. Paths and texts are for the caller to free. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

#define UNITS_TARGET "kolu.target"
#define UNITS_WEB "kolu-web.service"
#define UNITS_ENABLED "default.target.wants/" UNITS_TARGET
/* Appended to a service's name: the drop-in file with the settings that `kolu setup` wrote. */
#define UNITS_SETTINGS ".d/10-kolu-setup.conf"

/* The keeper and the worker share one service. */
const char *units_service(enum daemon daemon);
/* The path of a name in the user's own folder of units. NULL if there is no home. */
char *units_path(const char *name);
/* The line of a unit file that sets a variable. */
char *units_assignment(const char *name, const char *value);

/* Whether the units serve this root: the one that `kolu setup` recorded, or else the default. */
bool units_are_for(const struct root *root);
/* The same, and the user has also set them up or enabled them. A package's units alone do not
 * count: without lingering, systemd ends a service's terminals at logout. */
bool units_are_installed(const struct root *root);

/* Run systemctl or busctl with --user and the words, which end in NULL. out may be NULL. Fails with
 * ERR_NO_MANAGER if the user has no systemd instance. */
int units_run(const char *program, const char *const *words, int64_t deadline_ms, struct buf *out,
              struct error *err);
/* Returns once the daemon's service is ready. Fails rather than cancel a stop in progress. */
int units_start(enum daemon daemon, int64_t deadline_ms, struct error *err);
