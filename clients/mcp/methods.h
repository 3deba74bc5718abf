/* methods.h: MCP's requests, in each revision that is served. From revision 2026-07-28 on, every
 * request names its revision; in earlier ones, `initialize` names it once. */
#pragma once
#include "clients/mcp/session.h"

struct method_call {
	struct mcp_session *session;
	struct jsonrpc_request request;
	struct batch *batch; /* or NULL */
	size_t size;
};

/* Returns the caller's answer, or NULL if a task will give it. */
json_t *methods_serve(struct method_call *c, const char *method);
