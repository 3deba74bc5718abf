/* session.h: MCP's JSON-RPC layer. It takes bytes, and queues answers, or tasks for requests that
 * need padi. It does no I/O, and starts no task. */
#pragma once
#include "clients/mcp/line_reader.h"
#include "clients/mcp/task.h"

struct mcp_session {
	struct line_reader line;
	struct write_queue out;
	struct tasks tasks;
	const char *revision; /* the one that the client last chose; NULL at first */
	bool is_codex;        /* the client is Codex */
	bool reads_ignored;   /* see struct jsonrpc_request */
	size_t max_bytes;     /* of a tool's result, if the user has chosen; else 0 */
};

void session_init(struct mcp_session *s);
/* Take up to one line off the front of *in, and act on it if it is whole. */
void session_take(struct mcp_session *s, struct bytes *in);
