#include "clients/surface/tool.h"

#include "clients/common/screenshot.h"
#include "clients/surface/overflow.h"
#include "proto/lib/base64.h"
#include "proto/lib/clock.h"
#include "proto/lib/id.h"
#include "proto/verbs/shape.h"

/* For a verb that does not wait. Some fetch or scan a repository, under padi's own time limits. */
enum { ANSWER_MS = 10 * 60 * 1000 };
/* Added to a wait's timeout, as padi finishes a submission that it has begun. */
enum { OVERTIME_MS = 3 * RPC_ANSWER_MS };

enum verb_id tool_find(const char *name)
{
	for (enum verb_id id = 0; id < VERBS; id++)
		if (verbs[id].tool && streq(verbs[id].name, name))
			return id;
	return VERBS;
}

bool tool_offers(const struct arg *arg)
{
	return arg->source == FROM_USER || arg->source == FROM_OFFSET;
}

const struct arg *tool_field(enum verb_id tool, const char *name)
{
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++)
		if (tool_offers(arg) && streq(arg->name, name))
			return arg;
	return NULL;
}

bool tool_only_reads(enum verb_id tool)
{
	return verbs[tool].needs == RIGHT_READ || verbs[tool].only_reads;
}

bool tool_is_bare(enum verb_id tool)
{
	AUTO(shape_free) struct shape *result = shape_new(verbs[tool].result);

	return shape_part(result, "value");
}

/* Input as the wire's values. */
struct tool_input {
	msgpack_zone *zone;
	msgpack_object map;
};

static void tool_input_free(struct tool_input *t)
{
	if (t->zone)
		msgpack_zone_free(t->zone);
}

static int tool_input_read(json_t *input, struct tool_input *out, struct error *err)
{
	*out = (struct tool_input){ msgpack_zone_new(KIB), { .type = MSGPACK_OBJECT_MAP } };
	if (!out->zone)
		abort();
	if (!input || json_is_null(input))
		return 0;
	if (!json_is_object(input))
		return FAIL(err, ERR_BAD_ARGUMENT, "the input must be a JSON object");
	return json_to_value(input, out->zone, &out->map, err);
}

/* Add the arguments that the client supplies in place of the user. */
static int pack_supplied(struct endpoint *endpoint, enum verb_id tool, struct pack *args,
                         struct error *err)
{
	AUTO(caller_free) struct caller caller = { 0 };
	char id[ID_SIZE];

	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		switch (arg->source) {
		case FROM_TOKEN:
			pack_int(args, arg->name, id_new_token());
			break;
		case FROM_NEW_ID:
			id_new(id);
			pack_str(args, arg->name, id);
			break;
		case FROM_ENVIRON:
			if (endpoint_caller(endpoint, "/", &caller, err) < 0)
				return -1;
			caller_pack(&caller, args);
			break;
		case FROM_SELF:
			pack_exact(args, arg->name, getenv("KAVAL_TERMINAL_ID"));
			break;
		case FROM_USER:
		case FROM_OFFSET:
		case FROM_NOWHERE:
			break;
		}
	}
	return 0;
}

static int check_keys(enum verb_id tool, json_t *input, struct pack *details, struct error *err)
{
	AUTO(buf_free) struct buf known = { 0 };
	const char *key;
	json_t *field;

	json_object_foreach(input, key, field)
	{
		if (tool_field(tool, key))
			continue;
		for (const struct arg *arg = verbs[tool].args; arg->name; arg++)
			if (tool_offers(arg))
				buf_printf(&known, "%s%s", known.len ? ", " : "", arg->name);
		pack_text(details, "field",
		          (struct bytes){ (const uint8_t *)key, strnlen(key, 80) });
		return FAIL(err, ERR_UNKNOWN_FIELD, "%s has no field '%.80s'; it takes %s",
		            verbs[tool].name, key, known.len ? buf_str(&known) : "none");
	}
	return 0;
}

static bool matches_shape(const struct arg *arg, value *v)
{
	AUTO(shape_free) struct shape *shape = shape_new(arg->shape);
	struct shape list = { .kind = SHAPE_LIST, .parts = shape };

	return shape_fits(arg->type == ARG_TEXTS ? &list : shape, v);
}

static int check_shapes(enum verb_id tool, value *map, struct pack *details, struct error *err)
{
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		value *v = value_get(map, arg->name);

		if (!v || !arg->shape || matches_shape(arg, v))
			continue;
		pack_str(details, "field", arg->name);
		return FAIL(err, ERR_BAD_ARGUMENT, "%s%s must be %s",
		            arg->type == ARG_TEXTS ? "each of " : "", arg->name, arg->shape);
	}
	return 0;
}

json_t *tool_check(enum verb_id tool, json_t *input)
{
	AUTO(tool_input_free) struct tool_input converted = { 0 };
	AUTO(pack_free) struct pack details = { 0 };
	struct error err;

	if (tool_input_read(input, &converted, &err) == 0 &&
	    check_keys(tool, input, &details, &err) == 0 &&
	    verb_check(tool, RIGHTS_ALL, &converted.map, &err, &details) == 0 &&
	    check_shapes(tool, &converted.map, &details, &err) == 0)
		return NULL;
	json_t *refusal = json_from_error(&err);
	json_object_update_new(refusal, json_from_pack(&details));
	return refusal;
}

json_t *tool_refusal(const struct rpc_client *padi, const struct error *err)
{
	value *details = value_is(padi->refusal.error, "kind", error_kind_name(err->kind))
	                         ? padi->refusal.error
	                         : NULL;
	json_t *refusal = details ? json_from_value(details) : json_from_error(err);
	AUTO(freep) char *message = rpc_message(padi, details, "message");

	if (message)
		json_object_set_new(refusal, "message", json_from_text(bytes_of(message)));
	return refusal;
}

/* A retry must mean the same terminal and the same starting offset. So a change or a wait first
 * gets the Record, and takes both from that. */
static int resolve_terminal(struct rpc_client *padi, enum verb_id tool, value *given,
                            struct message *record, struct error *err)
{
	AUTO(freep) char *word = value_strdup(given, "id");

	if (!word || (verbs[tool].needs == RIGHT_READ && !verbs[tool].waits))
		return 0;
	return rpc_call_on(padi, VERB_GET, word, record, err);
}

static void pack_given(enum verb_id tool, value *given, value *record, struct pack *args)
{
	for (const struct arg *arg = verbs[tool].args; arg->name; arg++) {
		value *v = value_get(given, arg->name);

		if (record && streq(arg->name, "id"))
			v = value_get(record, "id");
		else if (!v && arg->source == FROM_OFFSET)
			v = value_get(record, "offset");
		pack_value(args, arg->name, v);
	}
}

static int64_t call_timeout_ms(enum verb_id tool, value *given)
{
	int64_t timeout_ms = value_int(given, "timeoutMs", 0);

	if (!verbs[tool].waits)
		return ANSWER_MS;
	return timeout_ms ? timeout_ms + OVERTIME_MS : RPC_FOREVER;
}

/* Some errors are ordinary results of the tool. Returns NULL for the others. */
static json_t *result_from_error(const struct rpc_client *padi, enum verb_id tool, value *given,
                                 value *record, const struct error *err, int64_t elapsed_ms)
{
	bool removed = record && err->kind == ERR_UNKNOWN_TERMINAL;
	value *id = record ? value_get(record, "id") : value_get(given, "name");

	if (removed && tool == VERB_KILL && padi->repeated) /* by the first try */
		return json_pack("{s:o, s:o}", "id", json_from_value(id), "pid",
		                 json_from_value(value_get(record, "pid")));
	/* Input that may or may not have been delivered stays an error. */
	if (!verbs[tool].waits || verbs[tool].needs & RIGHT_INPUT || !id)
		return NULL;
	if (removed)
		return json_pack("{s:o, s:s, s:I}", "id", json_from_value(id), "result", "gone",
		                 "elapsedMs", (json_int_t)elapsed_ms);
	if (err->kind == ERR_CLOSED)
		return json_pack("{s:o, s:s, s:o}", "id", json_from_value(id), "result", "closed",
		                 "error", json_from_text(bytes_of(err->message)));
	return NULL;
}

static json_t *call_padi(struct rpc_client *padi, enum verb_id tool, value *given,
                         struct error *err)
{
	AUTO(message_free) struct message record = { 0 }, reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	int64_t began_ms = clock_now_ms();

	if (resolve_terminal(padi, tool, given, &record, err) < 0)
		return NULL;
	pack_given(tool, given, record.body, &args);
	/* On the wire, `brief` alone still gives whole Records. */
	if (tool == VERB_LIST)
		pack_bool(&args, "short", value_bool(given, "brief"));
	if (pack_supplied(padi->endpoint, tool, &args, err) < 0)
		return NULL;
	if (rpc_call(padi, tool, &args, call_timeout_ms(tool, given), &reply, err) == 0)
		return json_from_value(reply.body);
	/* A model would take a plain error to mean that nothing was done, and try again. */
	if (!tool_only_reads(tool) && padi->fd < 0) {
		struct error cause = *err;

		error_set(err, cause.kind,
		          "%.800s. It may or may not have been done; look before you try again",
		          cause.message);
	}
	return result_from_error(padi, tool, given, record.body, err, clock_now_ms() - began_ms);
}

/* {mimeType, cols, rows, data}, with the data in base64. NULL on failure. */
static json_t *tool_screen_image(struct rpc_client *padi, value *args, struct error *err)
{
	AUTO(freep) char *id = value_strdup(args, "id");
	AUTO(freep) char *theme = value_strdup(args, "theme");
	AUTO(screenshot_free) struct screenshot screenshot = { 0 };
	AUTO(buf_free) struct buf data = { 0 };

	if (screenshot_take(padi, id, value_int(args, "lines", 0), theme, &screenshot, err) < 0)
		return NULL;
	base64_encode(buf_bytes(&screenshot.png), &data);
	return json_pack("{s:s, s:I, s:I, s:s}", "mimeType", "image/png", "cols",
	                 (json_int_t)screenshot.cols, "rows", (json_int_t)screenshot.rows, "data",
	                 buf_str(&data));
}

int tool_call(struct rpc_client *padi, enum verb_id tool, json_t *input, json_t **out)
{
	/* The rows that no daemon serves. */
	static json_t *(*const CLIENT_TOOLS[VERBS])(struct rpc_client *, value *,
	                                            struct error *) = {
		[VERB_IMAGE] = tool_screen_image,
		[VERB_MORE] = tool_result_more,
	};
	AUTO(tool_input_free) struct tool_input given = { 0 };
	struct error err;
	json_t *result = NULL;

	if (tool_input_read(input, &given, &err) == 0)
		result = CLIENT_TOOLS[tool] ? CLIENT_TOOLS[tool](padi, &given.map, &err)
		                            : call_padi(padi, tool, &given.map, &err);
	*out = result ? result : tool_refusal(padi, &err);
	return result ? 0 : -1;
}
