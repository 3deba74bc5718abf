/* lifecycle.h: a terminal's states, and the only code that moves it between them.
 *
 *   starting  The record is written, but no process has been seen yet. Users are never shown it.
 *   active    Its root process runs. While kolu is ending that, the state also says why.
 *   exited    Its program ended by itself or at its user's wish.
 *   parked    Its process went although nobody closed it, as at a reboot, or by `stop --park`.
 *   sleeping  A user put it to sleep.
 *   any -> active             kaval reports a live process, after a create or a wake.
 *   active -> exited, parked  kaval reports its end; exit_cause.h decides between the two.
 *   active -> parked          kaval no longer has it and its process is gone, or after a reboot.
 *   active -> exited          In place of parked, for a pane of the tmux stand-in.
 *   active -> sleeping        Its process ends during the hang-up of a sleep.
 *   parked -> sleeping        A sleep, which then has no process to end.
 *   parked -> exited          A person has seen the end of a `kolu run` whose program was killed.
 *
 * A kill, or the expiry of an exited terminal, removes the record (ended.h). Nothing changes
 * because a terminal is merely missing from a list. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

/* kaval reports that root process as running, or as ended. Either may be known already. */
void lifecycle_report(struct terminal *t, struct process root, struct exit_info exit_info);
/* Forget the recorded process, as kaval has a later one. A record from a backup can be that old. */
void lifecycle_reset(struct terminal *t);
/* Its process is gone, and kaval did not see how. */
void lifecycle_park(struct terminal *t);
/* Park the terminals that were active in an earlier boot. */
void lifecycle_park_earlier_boot(void);
/* The terminal was adopted from kaval while its record could not be read. Keep the state that kaval
 * has reported since, and move all else from *stored. */
void lifecycle_merge(struct terminal *t, struct record *stored);
/* kolu begins to end its processes, or with HANGUP_NONE has given up. */
void lifecycle_set_hangup(struct terminal *t, enum hangup why);
/* Put a parked terminal to sleep. If that cannot be saved, it is parked again before done runs. */
void lifecycle_sleep_parked(struct terminal *t, job_done *done, void *context);
/* A person has seen how a `kolu run` ended. */
void lifecycle_acknowledge(struct terminal *t);
