/* teammate_dialog.h: a teammate of Claude Code's draws no dialog of its own. It waits while its
 * leader shows one, so an answer for the teammate is typed into the leader. */
#pragma once
#include "padi/terminal/terminal.h"

/* The active leader's terminal if a teammate runs in t, which may be NULL; else NULL. */
const struct terminal *teammate_leader(const struct terminal *t);
/* Whether a teammate runs in t, and waits for an answer from its leader. */
bool teammate_is_asking(const struct terminal *t);
/* Whether the dialog that the leader has open is known to be that asking teammate's. */
bool teammate_owns_dialog(const struct terminal *t, const struct agent *leader);
