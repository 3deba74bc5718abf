/* service.h: a daemon's side of being a systemd service. The keeper links libc alone, so this
 * speaks the notify protocol itself. All of it is harmless in a daemon that is not one. */
#pragma once
#include "proto/endpoint/root.h"
#include "proto/lib/strv.h"

/* The exit status after `kolu stop`, at which the units do not restart. */
enum { SERVICE_STOPPED = 64 };

/* In the message of a daemon that leaves because another holds its lock. */
#define SERVICE_IS_TAKEN "already serves"

/* Take the manager's variables out of the environment, so that no child inherits them. Unless
 * addressed, they were meant for some process above us. */
void service_begin(bool addressed);
bool service_is_managed(void);
/* Add them to the environment of the program that takes this one's place. */
void service_add_variables(struct strv *env);

/* Send lines such as READY=1. Returns 0 or a negative errno, after at most two seconds. */
int service_notify(const char *lines, const int *fds, size_t count);
/* How often to send WATCHDOG=1; 0 for never. It is a third of the manager's patience. */
int service_pulse_ms(void);
/* The names of the descriptors that the manager passed, which are numbered from 3 on. */
const struct strv *service_passed(void);

/* Lock the root as this daemon, within patience_ms. A service first ends a daemon that was started
 * some other way, once may_end (optional) allows it. Returns 0, or 1 if it did that. */
int service_lock(struct root *root, enum daemon daemon, int patience_ms,
                 bool (*may_end)(struct root *root), struct error *err);
/* The status with which to exit after a failed start. A service pauses first, as it will be started
 * again at once. */
int service_fail(void);
