/* watch_terminal_ids.h: the checks of a watch's terminal ids, which both clients and padi make. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/id.h"

/* The caller's own terminal, from the text of $KAVAL_TERMINAL_ID, which is empty if that is unset.
 * Fails with ERR_IGNORE_SELF_UNRESOLVABLE or ERR_IGNORE_SELF_INVALID. */
int watch_id_self(struct bytes variable, char id_out[static ID_SIZE], struct error *err);
/* Whether text is a whole id, in any letter case. If so, id_out has it in lower case. */
bool watch_id_parse(struct bytes text, char id_out[static ID_SIZE]);
