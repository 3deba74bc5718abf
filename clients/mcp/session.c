#include "clients/mcp/session.h"

#include "clients/mcp/methods.h"

enum { BATCH_MAX = 256 };

/* The one revision that has batches, and the first in which an unknown id is left out. */
static const char BATCHING_REVISION[] = "2025-03-26", NO_NULL_ID_REVISION[] = "2025-11-25";

void session_init(struct mcp_session *s)
{
	*s = (struct mcp_session){ 0 };
	tasks_init(&s->tasks, &s->out);
}

/* id may be NULL or of any type. */
static struct jsonrpc_request request_of(const struct mcp_session *s, json_t *id)
{
	if (!json_is_string(id) && !json_is_integer(id))
		id = s->revision && strcmp(s->revision, NO_NULL_ID_REVISION) >= 0 ? NULL
		                                                                  : json_null();
	return (struct jsonrpc_request){ .id = id };
}

static json_t *invalid(const struct jsonrpc_request *r, const char *rule)
{
	return jsonrpc_fail(r, JSONRPC_INVALID_REQUEST, ERR_BAD_REQUEST, "%s", rule);
}

/* Returns the answer, if there is one yet. */
static json_t *take_message(struct mcp_session *s, json_t *message, struct batch *batch,
                            size_t size)
{
	const char *method = json_c_string(json_object_get(message, "method"));
	json_t *id = json_object_get(message, "id");
	struct jsonrpc_request r = request_of(s, id);

	r.params = json_object_get(message, "params");
	if (!json_has(message, "jsonrpc", "2.0"))
		return invalid(&r, "a message must be an object with \"jsonrpc\": \"2.0\"");
	if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
		return NULL; /* a stray response, which must not be answered */
	if (!method)
		return invalid(&r, "a message must have a method, which is a string");
	if (!id) {
		if (streq(method, "notifications/cancelled"))
			tasks_cancel(&s->tasks,
			             tasks_find(&s->tasks, json_object_get(r.params, "requestId")));
		return NULL;
	}
	if (id != r.id || json_is_null(id))
		return invalid(&r, "an id must be a string or an integer");
	if (tasks_find(&s->tasks, id))
		return invalid(&r, "that id belongs to a request which is still pending");
	if (r.params && !json_is_object(r.params) && !json_is_null(r.params))
		return jsonrpc_fail(&r, JSONRPC_INVALID_PARAMS, ERR_BAD_ARGUMENT,
		                    "params must be an object");
	return methods_serve(&(struct method_call){ s, r, batch, size }, method);
}

static void answer(struct mcp_session *s, struct batch *batch, json_t *response)
{
	if (response)
		write_queue_add(&s->out, batch, response);
}

static json_t *take_batch(struct mcp_session *s, json_t *list, size_t size)
{
	struct jsonrpc_request r = request_of(s, NULL);
	size_t count = json_array_size(list);

	if (!s->revision || !streq(s->revision, BATCHING_REVISION))
		return invalid(&r, "this revision of MCP has no batches; send one message a line");
	if (!count || count > BATCH_MAX)
		return jsonrpc_fail(&r, JSONRPC_INVALID_REQUEST, ERR_BAD_REQUEST,
		                    "a batch must hold 1 to %d messages", BATCH_MAX);
	struct batch *batch = batch_new();
	for (size_t i = 0; i < count; i++)
		answer(s, batch, take_message(s, json_array_get(list, i), batch, size / count));
	batch_release(&batch, &s->out);
	return NULL;
}

static json_t *refuse_line(const struct mcp_session *s, int code, const struct error *err)
{
	struct error ignored;
	AUTO(json_decrefp) json_t *id = json_parse(buf_bytes(&s->line.id), &ignored);
	struct jsonrpc_request r = request_of(s, id);

	return jsonrpc_error(&r, code, json_from_error(err));
}

static json_t *take_line(struct mcp_session *s)
{
	struct buf *text = &s->line.text;
	struct error err;

	if (s->line.too_large) {
		error_set(&err, ERR_TOO_LARGE, "a message may have %d MiB and %d values, no more",
		          LINE_BYTES_MAX / MIB, LINE_VALUES_MAX);
		return refuse_line(s, JSONRPC_INVALID_REQUEST, &err);
	}
	if (strspn(buf_str(text), " \t\r") == text->len)
		return NULL;
	AUTO(json_decrefp) json_t *json = json_parse(buf_bytes(text), &err);
	if (!json)
		return refuse_line(s, JSONRPC_PARSE_ERROR, &err);
	return json_is_array(json) ? take_batch(s, json, text->len)
	                           : take_message(s, json, NULL, text->len);
}

void session_take(struct mcp_session *s, struct bytes *in)
{
	if (!line_reader_feed(&s->line, in))
		return;
	answer(s, NULL, take_line(s));
	line_reader_reset(&s->line);
}
