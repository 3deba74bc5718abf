/* watchdog.h: each daemon checks that the other two do not hang.
 *
 * A *check* begins when a client reports that it is waiting, when the daemon calls watchdog_check,
 * and every 45 s while a terminal lives. It sends a probe (probe.h), and ends at the answer or when
 * the process is gone. Until then a timer ticks once a second, and each tick adds to the process's
 * silence. At 9 s of silence the process is killed, and the usual restart follows.
 *
 * Ticks are counted instead of time, so a suspend adds only one. A tick adds nothing while the
 * process waits for a disk, and less than a second while it waits for a CPU, starts or exits. */
#pragma once
#include "proto/endpoint/root.h"

/* Call it before any thread is started. may_kill says whether the terminals would outlive that
 * daemon; one that may hold the only copy of some gets SIGCONT instead. Returns a descriptor that
 * is readable whenever watchdog_step has something to do. */
int watchdog_open(struct root *state_root, enum daemon self, bool (*may_kill)(enum daemon other));
/* The event loop's callback for that descriptor. context is unused. */
void watchdog_step(void *context);

void watchdog_check(void);
void watchdog_set_periodic(bool on);
/* While it is exempt, that daemon is left out of new checks. */
void watchdog_exempt(enum daemon other, bool exempt);

/* For a client: make every daemon of the root begin a check. Older builds ignore the request. */
void watchdog_request_check(const struct root *state_root);
