/* jsonrpc.h: MCP's JSON-RPC messages. Each function takes the reference of any json_t that is not
 * const, and returns a new one. */
#pragma once
#include "proto/wire/json.h"

#define MCP_META(key) "io.modelcontextprotocol/" key

enum {
	JSONRPC_PARSE_ERROR = -32700,
	JSONRPC_INVALID_REQUEST = -32600,
	JSONRPC_METHOD_NOT_FOUND = -32601,
	JSONRPC_INVALID_PARAMS = -32602,
	JSONRPC_INTERNAL_ERROR = -32603,
	JSONRPC_RESOURCE_NOT_FOUND = -32002, /* before the stateless revisions */
	JSONRPC_UNSUPPORTED_VERSION = -32022,
};

/* What an answer needs to know of its request. It borrows from the message. */
struct jsonrpc_request {
	json_t *id, *params; /* either may be NULL */
	bool stateless;      /* of revision 2026-07-28 or later */
	bool hides_content;  /* its client shows a model only structuredContent, if there is any */
	bool reads_ignored;  /* the user lets it read the files that git ignores */
	size_t max_bytes;    /* of a tool's result */
};

json_t *jsonrpc_server_info(void);
json_t *jsonrpc_result(const struct jsonrpc_request *r, json_t *result);
/* The same, for a result that a stateless client may keep for ttl_ms. */
json_t *jsonrpc_cacheable(const struct jsonrpc_request *r, json_t *result, int64_t ttl_ms);
/* refusal is {kind, message, ...}, and becomes the error's data. */
json_t *jsonrpc_error(const struct jsonrpc_request *r, int code, json_t *refusal);
json_t *jsonrpc_fail(const struct jsonrpc_request *r, int code, enum error_kind kind,
                     const char *format, ...) PRINTF(4, 5);
json_t *jsonrpc_no_resource(const struct jsonrpc_request *r, const char *uri);
json_t *jsonrpc_notification(const char *method, json_t *params);

/* The answer to tools/call that says why the tool failed. */
json_t *jsonrpc_tool_refusal(const struct jsonrpc_request *r, json_t *refusal);
/* An item of a tool's content. */
json_t *jsonrpc_text(json_t *string);
/* A JSON string that holds the compact text of json. */
json_t *jsonrpc_quote(const json_t *json);
