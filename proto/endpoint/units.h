/* units.h: kolu's systemd user units, from the side of whoever starts them. Every call may wait for
 * the disk or the manager. Paths and texts are for the caller to free. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/buf.h"

#define UNITS_TARGET "kolu.target"
#define UNITS_WEB "kolu-web.service"
#define UNITS_ENABLED "default.target.wants/" UNITS_TARGET
/* Within a service's folder of overrides: what `kolu setup` has fixed for it. */
#define UNITS_SETTINGS ".d/10-kolu-setup.conf"

/* The keeper's and the worker's is the same. */
const char *units_service(enum daemon daemon);
/* The path of a name in the user's own folder of units. NULL if there is no home. */
char *units_path(const char *name);
/* The line of a unit file that sets a variable. */
char *units_assignment(const char *name, const char *value);

/* Whether they would serve this root, which is the default one. */
bool units_are_for(const struct root *root);
/* And whether the user has chosen them. A package's units alone do not count: without lingering, a
 * logout ends terminals under the manager that it would have spared elsewhere. */
bool units_are_installed(const struct root *root);

/* Run systemctl or busctl, with --user and the words, which end in NULL. out may be NULL. The
 * kind is "no-manager" if the user has none. */
int units_ask(const char *program, const char *const *words, int64_t deadline_ms, struct buf *out,
              struct error *err);
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Returns once the daemon's service is ready. It overrules no stop that is under way. */
int units_start(enum daemon daemon, int64_t deadline_ms, struct error *err);
