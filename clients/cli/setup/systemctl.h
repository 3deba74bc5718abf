/* systemctl.h: ask the user's systemd manager. Calls block. */
#pragma once
#include "proto/endpoint/systemd_units.h"

enum { SYSTEMCTL_MS = 60000 };

int systemctl_run(const char *const *words, struct error *err);
/* One property of a unit, or of the manager if unit is NULL. The caller frees. NULL on failure. */
char *systemctl_show(const char *unit, const char *property, struct error *err);
/* Whether the property has that value. False on failure. */
bool systemctl_is(const char *unit, const char *property, const char *wanted);
