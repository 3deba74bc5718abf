/* hangup.h: hang up on a terminal's processes, kill those that stay, wait for the end to be seen,
 * and record it: a killed terminal is removed. The job outlasts padi
 * (padi/terminal/pending_hangup.h). */
#pragma once
#include "padi/terminal/terminal.h"

/* t is NULL if the terminal has been removed. err is NULL on success, and has the kind "pending" if
 * all is done but for writes that are sure to follow. */
typedef void hangup_done(void *context, struct terminal *t, const struct error *err);

/* One that is being woken is ended once it has started. done may be NULL, and never runs from
 * inside this call. */
void hangup_terminal(struct terminal *t, enum hangup why, hangup_done *done, void *context);
/* Finish what an earlier padi began. A killed terminal with no process left is gone on return. */
void hangup_resume(const struct intents *unfinished);
/* Its listeners are told when this becomes false. */
bool hangup_is_under_way(const char *id);
