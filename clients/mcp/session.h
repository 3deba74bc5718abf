/* session.h: the protocol. Bytes go in; out come answers, and tasks for what needs padi.
 * Nothing here does any I/O, or starts a task. */
#pragma once
#include "clients/mcp/line.h"
#include "clients/mcp/task.h"

struct session {
	struct line line;
	struct outbox out;
	struct tasks tasks;
	const char *revision; /* the last that the client chose; NULL at first */
	bool is_codex;        /* the client */
	bool reads_ignored;   /* see struct request */
	size_t max_bytes;     /* of a tool's result, if the user has chosen; else 0 */
};

void session_init(struct session *s);
void session_free(struct session *s);
/* Take up to one line off the front of *in, and act on it if it is whole. */
void session_take(struct session *s, struct bytes *in);
