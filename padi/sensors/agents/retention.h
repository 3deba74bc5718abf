/* retention.h: the files that an agent's own clean-up deletes when a conversation has been unused
 * for a while, which is 30 days by default for Claude Code and Gemini CLI. Codex and OpenCode have
 * no such clean-up. */
#pragma once
#include "proto/lib/strv.h"

struct retention_query {
	const char *kind, *session_id;
	const struct strv *env; /* the agent's HOME, and the variables of definition.settings */
	const char *directory;  /* where it starts */
};

struct retention_files {
	char *folder;      /* the project's; its path has no symbolic link */
	struct strv paths; /* under it: the transcript, then what may belong to the transcript */
};
void retention_files_free(struct retention_files *files);

/* kind may be NULL. The other calls need a kind for which this is true, and they block. */
bool retention_applies(const char *kind);
/* Returns false if the transcript is not found. */
bool retention_find(const struct retention_query *query, struct retention_files *out);
/* Make the conversation count as just used. Returns 0 or a negative errno. */
int retention_renew(const char *kind, const struct retention_files *files);
