#include "clients/mcp/handlers.h"

#include <unistd.h>

#include "clients/mcp/result_limit.h"
#include "clients/surface/follow.h"
#include "proto/lib/rate.h"

enum { RESUME_FIRST_S = 1, RESUME_MAX_S = 16 };

/* The PNG goes only in `content`. As text, it would cost a model a hundred times the tokens. */
static json_t *image_result(const struct jsonrpc_request *r, json_t *out)
{
	json_t *image =
	        json_pack("{s:s, s:O, s:O}", "type", "image", "data", json_object_get(out, "data"),
	                  "mimeType", json_object_get(out, "mimeType"));

	json_object_del(out, "data");
	return json_pack("{s:[oo], s:O*}", "content", image, jsonrpc_text(jsonrpc_quote(out)),
	                 "structuredContent", r->hides_content ? NULL : out);
}

static json_t *text_result(enum verb_id tool, json_t *out)
{
	json_t *text = jsonrpc_quote(tool_is_bare(tool) ? json_object_get(out, "value") : out);

	return json_pack("{s:[o], s:O}", "content", jsonrpc_text(text), "structuredContent", out);
}

void handle_call_tool(const struct jsonrpc_request *r, struct rpc_client *padi)
{
	enum verb_id tool = tool_find(json_string_value(json_object_get(r->params, "name")));
	json_t *input = json_object_get(r->params, "arguments");
	AUTO(json_decrefp) json_t *out = NULL;

	/* Agents run a read-only tool without asking, which would bypass their own rules for
	 * ignored files. */
	if (!r->reads_ignored)
		json_object_set_new(input, "refuseIgnored", json_true());
	if (result_limit_call(padi, tool, input, r->max_bytes, &out) < 0)
		task_process_answer(jsonrpc_tool_refusal(r, json_incref(out)));
	else if (json_object_get(out, "mimeType") && json_object_get(out, "data"))
		task_process_answer(jsonrpc_result(r, image_result(r, out)));
	else
		task_process_answer(jsonrpc_result(r, text_result(tool, out)));
}

static void fail(const struct jsonrpc_request *r, const struct rpc_client *padi,
                 const struct error *err)
{
	/* An error with details is padi's refusal of what was asked. */
	task_process_answer(jsonrpc_error(
	        r, padi->refusal.error ? JSONRPC_INVALID_PARAMS : JSONRPC_INTERNAL_ERROR,
	        tool_refusal(padi, err)));
}

void handle_read_resource(const struct jsonrpc_request *r, struct rpc_client *padi)
{
	const char *uri = json_string_value(json_object_get(r->params, "uri"));
	AUTO(address_free) struct address address = { 0 };
	struct error err;

	address_parse(uri, &address);
	AUTO(json_decrefp) json_t *json = resource_read(padi, &address, &err);
	if (!json)
		fail(r, padi, &err);
	else if (json_is_null(json))
		task_process_answer(jsonrpc_no_resource(r, uri));
	else
		task_process_answer(jsonrpc_cacheable(
		        r,
		        json_pack("{s:[{s:s, s:s, s:o}]}", "contents", "uri", uri, "mimeType",
		                  "application/json", "text", jsonrpc_quote(json)),
		        0));
}

struct subscription {
	const struct jsonrpc_request *request;
	json_t *uris; /* one for each of the follower's addresses */
	bool acknowledged;
};

static void notify(const struct subscription *s, const char *method, json_t *params)
{
	if (s->request->stateless)
		json_object_set_new(params, "_meta",
		                    json_pack("{s:O}", MCP_META("subscriptionId"), s->request->id));
	task_process_notify(jsonrpc_notification(method, params));
}

static void acknowledge(struct subscription *s)
{
	json_t *honoured = json_array_size(s->uris) ? s->uris : NULL;

	s->acknowledged = true;
	if (s->request->stateless)
		notify(s, "notifications/subscriptions/acknowledged",
		       json_pack("{s:{s:O*}}", "notifications", "resourceSubscriptions", honoured));
	else
		task_process_answer(jsonrpc_result(s->request, json_object()));
}

/* Acknowledged once every value has been read, so that no later change can be missed. */
static void on_changed(const struct follower *f, size_t index, json_t *now UNUSED, bool first)
{
	struct subscription *s = f->context;

	if (first && index + 1 == f->count)
		acknowledge(s);
	else if (s->acknowledged)
		notify(s, "notifications/resources/updated",
		       json_pack("{s:O}", "uri", json_array_get(s->uris, index)));
}

/* Of the wanted URIs, those that name no resource are left out. */
static void subscribe(const struct jsonrpc_request *r, const json_t *wanted,
                      struct rpc_client *padi)
{
	AUTO(json_decrefp) json_t *uris = json_array();
	AUTO(freep)
	struct address *addresses = xcalloc(json_array_size(wanted) + 1, sizeof *addresses);
	struct subscription s = { .request = r, .uris = uris };
	struct follower f = { .addresses = addresses, .changed = on_changed, .context = &s };
	struct error err;

	for (size_t i = 0; i < json_array_size(wanted); i++) {
		if (address_parse(json_string_value(json_array_get(wanted, i)),
		                  &addresses[f.count])) {
			json_array_append(uris, json_array_get(wanted, i));
			f.count++;
		}
	}
	if (!f.count) {
		acknowledge(&s);
		for (;;)
			pause();
	}
	/* A subscription outlasts `kolu stop`, and resumes once the daemons run again. */
	for (int failures = 1;; failures++) {
		if (follow(padi, &f, &err))
			failures = 1;
		if (!s.acknowledged)
			break;
		sleep((unsigned)backoff_after(failures, RESUME_FIRST_S, RESUME_MAX_S));
	}
	fail(r, padi, &err);
}

void handle_subscribe(const struct jsonrpc_request *r, struct rpc_client *padi)
{
	AUTO(json_decrefp) json_t *uris = json_pack("[O]", json_object_get(r->params, "uri"));

	subscribe(r, uris, padi);
}

void handle_listen(const struct jsonrpc_request *r, struct rpc_client *padi)
{
	subscribe(r,
	          json_object_get(json_object_get(r->params, "notifications"),
	                          "resourceSubscriptions"),
	          padi);
}
