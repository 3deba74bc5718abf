/* conversation_copy.h: kolu's copy of a terminal's conversation, for the agents that delete old
 * ones (retention.h). It is in turns/ID/conversation/ in the machine folder:
 *
 *   index.json  {"version": 1, "agent": KIND, "sessionId": ID, "folder": PATH}
 *   files/      the conversation's files, at the paths that they have under that folder
 *
 * In PATH, a percent sign and each byte past ASCII are percent-encoded.
 * The files are real copies, as Claude Code may refuse a file that has a second hard link.
 * Every call blocks. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

/* Whether the record has a conversation that its agent might delete. */
bool conversation_copy_applies(const struct record *r);

/* Make and remove the copy's folder. Call these on the disk thread, so that they are in order with
 * the purge of a removed terminal. No other call creates the folder. */
int conversation_copy_prepare(const char *id, struct error *err);
void conversation_copy_remove(const char *id);

/* These two touch the agent's files, whose mount may hang. */
/* Bring the copy up to date. If the agent's own transcript is gone, the copy stays as it is. */
int conversation_copy_update(const struct record *r, struct error *err);
/* Get ready for a resume: put the copy back if the agent's own transcript is gone, and make the
 * conversation count as just used. Fails only if there is a copy that is needed and is not back. */
int conversation_copy_restore(const struct record *r, struct error *err);
