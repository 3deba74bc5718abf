/* changes.h: take the snapshots of an agent's checkout from which each turn's diff is made.
 *
 * One is taken when the agent starts, while a prompt is being typed, when a turn is seen to begin,
 * and when it has ended. The one at its start counts only if it was taken before the turn's first
 * tool call. Otherwise the one before that stands in, so that no change of the turn's is missed. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it on each update. It moves turns from STAGE_ENDED to STAGE_RECORDED. */
void changes_update(struct tracker *k);
void changes_free(struct tracker *k);
/* Whether a snapshot is under way, or waits for the checkout to be known. */
bool changes_is_busy(const struct tracker *k);
/* Every turn has its diff, so the room of older snapshots can be freed. */
void changes_trim(struct tracker *k);

/* The snapshot that a recorded turn's diff starts from, or NULL. This sets whether it is late. */
const struct tree_snapshot *changes_choose_start(struct recent_turn *turn);
/* The folder of the snapshots. The caller frees. */
char *changes_folder(const char *id);
/* Set the counts, and the paths that were skipped. */
void changes_count(const struct tree_diff *diff, struct turn_changes *out);
