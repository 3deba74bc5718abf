/* watchdog.h: each daemon sees to it that the other two do not hang.
 *
 * A check sends both a probe. While one does not answer, a timer ticks once a second, and it is
 * killed when it has been silent for nine ticks; the usual restart follows. Ticks are counted, not
 * time, so a suspend costs one. A tick does not count while the daemon waits for a disk, and counts
 * less while it waits for a processor, starts or ends.
 *
 * A check begins when a client says that it is waiting, when the owner asks for one, and every 45 s
 * while there are terminals. */
#pragma once
#include "proto/endpoint/root.h"

/* Call it before any thread is started. is_safe says whether the terminals would outlive that
 * daemon; one that may hold the only copy of some gets SIGCONT instead. Returns a descriptor that
 * is readable whenever watchdog_step has something to do. */
int watchdog_open(struct root *state_root, enum daemon self, bool (*is_safe)(enum daemon other));
void watchdog_step(void);

void watchdog_check(void);
void watchdog_set_periodic(bool on);
/* While it is exempt, that daemon is left out of new checks. */
void watchdog_exempt(enum daemon other, bool exempt);

/* For a client: have every daemon of the root begin a check. Builds without a watchdog ignore it.
 */
void watchdog_request_check(const struct root *state_root);
