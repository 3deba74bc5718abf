#include "clients/mcp/jsonrpc.h"

#include "proto/lib/build.h"

json_t *jsonrpc_server_info(void)
{
	return json_pack("{s:s, s:s}", "name", "kolu", "version", build_version);
}

json_t *jsonrpc_result(const struct jsonrpc_request *r, json_t *result)
{
	if (r->stateless) {
		json_object_set_new(result, "resultType", json_string("complete"));
		if (!json_object_get(result, "_meta"))
			json_object_set_new(result, "_meta", json_object());
		json_object_set_new(json_object_get(result, "_meta"), MCP_META("serverInfo"),
		                    jsonrpc_server_info());
	}
	return json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", r->id, "result", result);
}

json_t *jsonrpc_cacheable(const struct jsonrpc_request *r, json_t *result, int64_t ttl_ms)
{
	if (r->stateless) {
		json_object_set_new(result, "ttlMs", json_integer(ttl_ms));
		json_object_set_new(result, "cacheScope", json_string("private"));
	}
	return jsonrpc_result(r, result);
}

json_t *jsonrpc_error(const struct jsonrpc_request *r, int code, json_t *refusal)
{
	return json_pack("{s:s, s:O*, s:{s:i, s:O?, s:o}}", "jsonrpc", "2.0", "id", r->id, "error",
	                 "code", code, "message", json_object_get(refusal, "message"), "data",
	                 refusal);
}

json_t *jsonrpc_fail(const struct jsonrpc_request *r, int code, enum error_kind kind,
                     const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, kind, format, args);
	va_end(args);
	return jsonrpc_error(r, code, json_from_error(&err));
}

json_t *jsonrpc_no_resource(const struct jsonrpc_request *r, const char *uri)
{
	struct error err;

	error_set(&err, ERR_UNKNOWN_RESOURCE, "there is no resource %.200s; see resources/list",
	          uri);
	json_t *refusal = json_from_error(&err);
	json_object_set_new(refusal, "uri", json_string(uri));
	return jsonrpc_error(r, r->stateless ? JSONRPC_INVALID_PARAMS : JSONRPC_RESOURCE_NOT_FOUND,
	                     refusal);
}

json_t *jsonrpc_notification(const char *method, json_t *params)
{
	return json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", params);
}

json_t *jsonrpc_text(json_t *string)
{
	return json_pack("{s:s, s:o?}", "type", "text", "text", string);
}

json_t *jsonrpc_quote(const json_t *json)
{
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, json, false);
	return json_stringn_nocheck(buf_str(&text), text.len);
}

json_t *jsonrpc_tool_refusal(const struct jsonrpc_request *r, json_t *refusal)
{
	json_t *message = json_incref(json_object_get(refusal, "message"));

	return jsonrpc_result(r, json_pack("{s:[o], s:o, s:b}", "content", jsonrpc_text(message),
	                                   "structuredContent", refusal, "isError", true));
}
