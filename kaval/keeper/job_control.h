/* job_control.h: let a terminal's root process be suspended.
 *
 * The kernel discards SIGTSTP for an *orphaned* process group: one in which no member has a parent
 * in another group of the same session. A session leader's group is such a one. So two idle
 * processes join its session: a parent in a group of its own, and a child in the leader's group.
 * They hold no terminal open, and end when the leader does. */
#pragma once

/* Call it in the new session leader, before its exec. A failure leaves the group orphaned. */
void job_control_enable(void);
