/* survivors.h: finding what a state root still has when its lock file no longer leads there: after
 * the folder was deleted, or after the machine folder's name has changed with the host's. */
#pragma once
#include "proto/endpoint/root.h"

/* For a root whose own lock file is missing or has no holder. If daemons of that root listen on
 * this machine all the same, change the root to their lock file and machine folder. */
bool survivors_adopt(struct root *root);

/* If saved terminals lie in a machine folder that this machine may have had under another host
 * name: a sentence that says where, and how to get them back. The caller frees. Else NULL. */
char *survivors_describe_saved(const struct root *root);
