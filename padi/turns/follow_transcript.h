/* follow_transcript.h: take turns from an agent's transcript. A conversation also has turns that
 * were not this terminal's, from before it was resumed or forked, and those are left out. */
#pragma once
#include "padi/turns/tracker.h"

/* Open a record for each new turn, close each but the newest, and bring their contents up to date.
 * The conversation is state.agent.session_id. Returns the transcript's turn that the running record
 * follows, or NULL. */
const struct transcript_turn *follow_transcript(struct tracker *k,
                                                const struct transcript_turns *turns);
/* If the newest of those turns has gone on after its record was closed, open another for the rest.
 * Returns whether it has. */
bool follow_transcript_reopen(struct tracker *k, const struct transcript_turns *turns);
