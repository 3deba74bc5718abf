/* sensors/agents/relocate.h: keep the meaning of an agent's command line in another directory. */
#pragma once
#include "proto/lib/strv.h"

/* The directory that a flag such as Codex's -C names, if argv was run in `from`; else NULL. The
 * caller frees. */
char *agent_named_directory(const struct strv *argv, const char *from);
/* argv was written for the directory `from`, and is to be run in `to`. Its relative paths become
 * absolute, and a flag that names the working directory names `to`. */
void agent_relocate(struct strv *argv, const char *from, const char *to);
