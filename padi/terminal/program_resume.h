/* program_resume.h: keep in a terminal's record what its program has said of how it is resumed
 * (OSC 7577). The saved program is in one of these states:
 *
 *   none    There has been no report, its owner has cleared it, or its owner has exited by itself.
 *   owned   Its owner runs, was killed, or was cut off with the terminal.
 *   woken   A wake has run its command. It lasts until that command ends or reports anew.
 *
 * kaval keeps the latest reports and the token in the screen store, so none is lost while padi is
 * down. sensors/resume/ checks and judges them, on a thread; wake_command.h uses the outcome. */
#pragma once
#include "padi/terminal/terminal.h"

/* Give a terminal that is about to be spawned a new token: in *env, and in pty_spawn's arguments.
 */
void program_resume_add_token(struct strv *env, struct pack *spawn);
/* Take in any new reports. Call it whenever the sensors have run. changed(t) asks for another run.
 */
void program_resume_read(struct terminal *t, loop_fn *changed);
/* Call it after that, to forget an owner that has exited. An owner that has ended for no known
 * reason is forgotten after a grace period, or at once if `now` is set. Returns after how long to
 * call again, or 0. */
int64_t program_resume_update(struct terminal *t, bool now);
/* Whether a report has come that is not in the record yet. */
bool program_resume_is_pending(const struct terminal *t);
