/* launcher_upgrade.h: an agent that was saved before version 3 of the database. Such a record has
 * the agent's own words and nothing of its launcher, so that must be inferred from what else is
 * stored.
 */
#pragma once
#include "padi/db/record.h"

/* Whether it is such an agent, and its terminal was created to run something other than the agent
 * alone. Its words then may not be what a wake runs. */
bool launcher_upgrade_may_apply(const struct record *r);
/* Give r->agent a launcher, or a refusal. last_line is the last command that the terminal's shell
 * reported, and may be NULL or empty. Blocks. */
void launcher_upgrade(struct record *r, const char *last_line);
