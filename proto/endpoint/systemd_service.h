/* systemd_service.h: a daemon's side of being a service. The keeper links only libc, so this
 * implements sd_notify itself. In a daemon that is not a service, there is nothing to notify. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/strv.h"

/* The exit status after `kolu stop`, at which the units do not restart. */
enum { SERVICE_STOPPED = 64 };

/* Part of the error message of a daemon that exits because another holds its lock. */
#define SERVICE_IS_TAKEN "already serves"

/* Read systemd's variables, and unset them so that no child inherits them. With is_for_us false
 * they were meant for an ancestor, and are only unset. */
void service_begin(bool is_for_us);
bool service_is_managed(void);
/* Add those variables to the environment of the program that replaces this one. */
void service_add_variables(struct strv *env);

/* Send lines such as READY=1. Returns 0 or a negative errno, after at most two seconds. */
int service_notify(const char *lines, const int *fds, size_t count);
/* How often to send WATCHDOG=1, which is a third of WatchdogSec; 0 for never. */
int service_watchdog_ms(void);
/* The names of the descriptors that the manager passed, which are numbered from 3 on. */
const struct strv *service_passed(void);

/* Take this daemon's lock, within timeout_ms. A service first ends a daemon that was started some
 * other way, if may_end (optional) allows it. Returns 0, or 1 if it ended one, or -1. */
int service_lock(struct root *root, enum daemon daemon, int timeout_ms,
                 bool (*may_end)(struct root *root), struct error *err);
/* The status with which to exit after a failed start. A service pauses first, as it will be started
 * again at once. */
int service_fail(void);
