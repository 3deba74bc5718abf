/* launcher_migration.h: infer the launcher of an agent that was saved before version 3 of the
 * database. Such a record has the agent's own arguments, and nothing of its launcher. */
#pragma once
#include "padi/db/record.h"

/* Whether it is such an agent, and its terminal was created to run something other than the agent
 * alone. A wake may then run something other than the saved arguments. */
bool launcher_migration_may_apply(const struct record *r);
/* Give r->agent a launcher, or a refusal. last_line is the last command that the terminal's shell
 * reported, and may be NULL or empty. Blocks. */
void launcher_migrate(struct record *r, const char *last_line);
