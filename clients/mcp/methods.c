#include "clients/mcp/methods.h"

#include "clients/mcp/catalog.h"
#include "clients/mcp/handlers.h"
#include "clients/mcp/result_limit.h"
#include "clients/surface/resource.h"
#include "clients/surface/tool.h"

enum {
	CATALOG_TTL_MS = 5 * 60 * 1000, /* it changes only with an upgrade */
	LISTEN_URIS_MAX = 1024,
};

/* Newest first. The first STATELESS_REVISIONS of them need no `initialize`. */
static const char *const REVISIONS[] = { "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
	                                 "2024-11-05" };
enum { STATELESS_REVISIONS = 1 };

/* COUNT(REVISIONS) if it is none of them. */
static size_t find_revision(const char *name)
{
	size_t i = 0;

	while (i < COUNT(REVISIONS) && !streq(REVISIONS[i], name))
		i++;
	return i;
}

static json_t *list_revisions(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < COUNT(REVISIONS); i++)
		json_array_append_new(list, json_string(REVISIONS[i]));
	return list;
}

static const char *text_param(const struct method_call *c, const char *key)
{
	return json_c_string(json_object_get(c->request.params, key));
}

static json_t *invalid_param(const struct method_call *c, const char *what, const char *rule)
{
	return jsonrpc_fail(&c->request, JSONRPC_INVALID_PARAMS, ERR_BAD_ARGUMENT, "%s must be %s",
	                    what, rule);
}

static json_t *add_task(const struct method_call *c, struct task_spec spec)
{
	struct error err;

	if (tasks_add(&c->session->tasks, &c->request, c->batch, c->size, spec, &err) == 0)
		return NULL;
	return spec.work == handle_call_tool
	               ? jsonrpc_tool_refusal(&c->request, json_from_error(&err))
	               : jsonrpc_error(&c->request, JSONRPC_INTERNAL_ERROR, json_from_error(&err));
}

static void note_client(struct mcp_session *s, const json_t *info)
{
	if (info)
		s->is_codex = json_has(info, "name", "codex-mcp-client");
}

static json_t *initialize(struct method_call *c)
{
	const char *wanted = text_param(c, "protocolVersion");

	if (!wanted)
		return invalid_param(c, "protocolVersion", "a string");
	note_client(c->session, json_object_get(c->request.params, "clientInfo"));
	size_t i = find_revision(wanted);
	c->session->revision =
	        REVISIONS[i < STATELESS_REVISIONS || i == COUNT(REVISIONS) ? STATELESS_REVISIONS
	                                                                   : i];
	json_t *result = catalog_server();
	json_object_set_new(result, "protocolVersion", json_string(c->session->revision));
	json_object_set_new(result, "serverInfo", jsonrpc_server_info());
	return jsonrpc_result(&c->request, result);
}

static json_t *discover(struct method_call *c)
{
	json_t *result = catalog_server();

	json_object_set_new(result, "supportedVersions", list_revisions());
	return jsonrpc_cacheable(&c->request, result, CATALOG_TTL_MS);
}

static json_t *ping(struct method_call *c)
{
	return jsonrpc_result(&c->request, json_object());
}

static json_t *list(const struct method_call *c, json_t *(*catalog)(void))
{
	json_t *cursor = json_object_get(c->request.params, "cursor");

	if (cursor && !json_is_null(cursor))
		return invalid_param(c, "cursor", "left out: each list has one page");
	return jsonrpc_cacheable(&c->request, catalog(), CATALOG_TTL_MS);
}

static json_t *call_tool(struct method_call *c)
{
	const char *name = text_param(c, "name");
	json_t *input = json_object_get(c->request.params, "arguments");

	if (!name)
		return invalid_param(c, "name", "a string");
	enum verb_id tool = tool_find(name);
	if (tool == VERBS)
		return jsonrpc_fail(&c->request, JSONRPC_INVALID_PARAMS, ERR_UNKNOWN_TOOL,
		                    "there is no tool '%.80s'; see tools/list", name);
	if (input && !json_is_object(input) && !json_is_null(input))
		return invalid_param(c, "arguments", "an object");
	/* A refusal is a result, not an error, so that the model reads it and can adjust. */
	json_t *refusal = tool_check(tool, input);
	if (refusal)
		return jsonrpc_tool_refusal(&c->request, refusal);

	/* Text and then Enter must arrive in that order, even if they were sent together. */
	bool types = verbs[tool].needs & RIGHT_INPUT && !verbs[tool].waits;
	return add_task(
	        c, (struct task_spec){
	                   .work = handle_call_tool,
	                   .kind = verbs[tool].waits ? TASK_WAIT : TASK_SHORT,
	                   .order_key = types ? json_c_string(json_object_get(input, "id")) : NULL,
	           });
}

/* Returns the error to answer with, or NULL. */
static json_t *check_uri(const struct method_call *c)
{
	AUTO(address_free) struct address address = { 0 };
	const char *uri = text_param(c, "uri");

	if (!uri)
		return invalid_param(c, "uri", "a string");
	return address_parse(uri, &address) ? NULL : jsonrpc_no_resource(&c->request, uri);
}

static json_t *read_resource(struct method_call *c)
{
	json_t *refusal = check_uri(c);

	return refusal ? refusal : add_task(c, (struct task_spec){ .work = handle_read_resource });
}

static json_t *subscribe(struct method_call *c)
{
	struct task_spec spec = { handle_subscribe, TASK_SUBSCRIPTION, NULL, text_param(c, "uri") };
	json_t *refusal = check_uri(c);

	if (refusal)
		return refusal;
	return tasks_find_topic(&c->session->tasks, spec.topic) ? ping(c) : add_task(c, spec);
}

static json_t *unsubscribe(struct method_call *c)
{
	json_t *refusal = check_uri(c);

	if (refusal)
		return refusal;
	tasks_end_topic(&c->session->tasks, text_param(c, "uri"));
	return ping(c);
}

static json_t *listen_for_updates(struct method_call *c)
{
	json_t *filter = json_object_get(c->request.params, "notifications");
	json_t *uris = json_object_get(filter, "resourceSubscriptions");
	bool are_texts = !uris || json_is_array(uris);

	if (!json_is_object(filter))
		return invalid_param(c, "notifications", "an object");
	for (size_t i = 0; i < json_array_size(uris); i++)
		are_texts = are_texts && json_c_string(json_array_get(uris, i));
	if (!are_texts || json_array_size(uris) > LISTEN_URIS_MAX)
		return jsonrpc_fail(&c->request, JSONRPC_INVALID_PARAMS, ERR_BAD_ARGUMENT,
		                    "resourceSubscriptions must be a list of at most %d strings",
		                    LISTEN_URIS_MAX);
	return add_task(c, (struct task_spec){ .work = handle_listen, .kind = TASK_SUBSCRIPTION });
}

enum revisions { BOTH, HANDSHAKE, STATELESS };

static const struct method {
	const char *name;
	json_t *(*serve)(struct method_call *c);
	enum revisions revisions;
	json_t *(*catalog)(void); /* for a list, in place of serve */
} METHODS[] = {
	{ "server/discover", discover, STATELESS, NULL },
	{ "subscriptions/listen", listen_for_updates, STATELESS, NULL },
	{ "initialize", initialize, HANDSHAKE, NULL },
	{ "ping", ping, HANDSHAKE, NULL },
	{ "resources/subscribe", subscribe, HANDSHAKE, NULL },
	{ "resources/unsubscribe", unsubscribe, HANDSHAKE, NULL },
	{ "tools/list", NULL, BOTH, catalog_tools },
	{ "tools/call", call_tool, BOTH, NULL },
	{ "resources/list", NULL, BOTH, catalog_resources },
	{ "resources/templates/list", NULL, BOTH, catalog_templates },
	{ "resources/read", read_resource, BOTH, NULL },
};

/* Take the revision that the request names, if it does. Returns the refusal, or NULL. */
static json_t *take_revision(struct method_call *c)
{
	json_t *meta = json_object_get(c->request.params, "_meta");
	json_t *named = json_object_get(meta, MCP_META("protocolVersion"));

	if (!named)
		return NULL;
	if (!json_c_string(named))
		return invalid_param(c, MCP_META("protocolVersion"), "a string");
	size_t i = find_revision(json_c_string(named));
	if (i == COUNT(REVISIONS))
		return jsonrpc_error(&c->request, JSONRPC_UNSUPPORTED_VERSION,
		                     json_pack("{s:s, s:s, s:o, s:O}", "kind",
		                               "unsupported-version", "message",
		                               "that revision of MCP is not supported", "supported",
		                               list_revisions(), "requested", named));
	c->request.stateless = i < STATELESS_REVISIONS;
	if (c->request.stateless &&
	    !json_is_object(json_object_get(meta, MCP_META("clientCapabilities"))))
		return invalid_param(c, "_meta's " MCP_META("clientCapabilities"), "an object");
	c->session->revision = REVISIONS[i];
	note_client(c->session, json_object_get(meta, MCP_META("clientInfo")));
	return NULL;
}

json_t *methods_serve(struct method_call *c, const char *method)
{
	json_t *refusal = streq(method, "initialize") ? NULL : take_revision(c);

	if (refusal)
		return refusal;
	c->request.hides_content = c->session->is_codex;
	c->request.reads_ignored = c->session->reads_ignored;
	c->request.max_bytes = c->session->max_bytes  ? c->session->max_bytes
	                       : c->session->is_codex ? RESULT_LIMIT_CODEX
	                                              : RESULT_LIMIT_DEFAULT;
	for (const struct method *m = METHODS; m < METHODS + COUNT(METHODS); m++) {
		if (!streq(m->name, method) || (m->revisions == HANDSHAKE && c->request.stateless))
			continue;
		if (m->revisions == STATELESS && !c->request.stateless)
			return jsonrpc_fail(&c->request, JSONRPC_INVALID_PARAMS, ERR_BAD_ARGUMENT,
			                    "%s needs " MCP_META("protocolVersion") " %s in _meta",
			                    method, REVISIONS[0]);
		return m->serve ? m->serve(c) : list(c, m->catalog);
	}
	return jsonrpc_fail(&c->request, JSONRPC_METHOD_NOT_FOUND, ERR_UNKNOWN_METHOD,
	                    "this server has no method '%.80s'", method);
}
