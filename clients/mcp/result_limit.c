#include "clients/mcp/result_limit.h"

#include "clients/surface/overflow.h"

enum {
	MARK_BYTES = 150,          /* what `truncated` and `more` add to a result */
	EXEC_KEPT_BYTES = 4 * MIB, /* a command cannot be rerun, so fetch this much */
};

/* A string or an array in a result, and where it is. */
struct json_field {
	json_t *parent, *json;
	const char *key;
	size_t size;
};

static size_t size_of(const json_t *json)
{
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, json, false);
	return text.len;
}

static struct bytes text_of(const json_t *string)
{
	return (struct bytes){ (const uint8_t *)json_string_value(string),
		               json_string_length(string) };
}

static void find_largest(json_t *object, struct json_field *largest)
{
	const char *key;
	json_t *json;

	json_object_foreach(object, key, json)
	{
		size_t size = json_is_string(json) || json_is_array(json) ? size_of(json) : 0;

		if (size > largest->size)
			*largest = (struct json_field){ object, json, key, size };
		find_largest(json, largest);
	}
}

static size_t count_fitting(const json_t *list, size_t *room)
{
	size_t count = 0;

	for (; count < json_array_size(list); count++) {
		size_t size = size_of(json_array_get(list, count)) + strlen(",");

		if (size > *room)
			break;
		*room -= size;
	}
	return count;
}

static void shorten(json_t *list, size_t count)
{
	while (json_array_size(list) > count)
		json_array_remove(list, json_array_size(list) - 1);
}

/* Cut the string to `room`, and append what was cut to rest. Returns the length that is kept. */
static size_t cut_text(json_t *string, bool keep_end, size_t room, struct buf *rest)
{
	struct bytes whole = text_of(string), kept = overflow_cut(whole, keep_end, room);

	buf_add(rest, whole.ptr + (keep_end ? 0 : kept.len), whole.len - kept.len);
	json_string_setn_nocheck(string, (const char *)kept.ptr, kept.len);
	return kept.len;
}

static void end_line(struct buf *text)
{
	if (text->len && text->ptr[text->len - 1] != '\n')
		buf_byte(text, '\n');
}

/* The items that do not fit become lines of rest. A first one that is a long text, such as the
 * hunk of a new file, is split. */
static void cut_list(json_t *list, size_t room, struct buf *rest)
{
	size_t count = count_fitting(list, &room);

	if (!count && json_is_string(json_array_get(list, 0)))
		count = cut_text(json_array_get(list, 0), false, room, rest) > 0;
	for (size_t i = count; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);

		end_line(rest);
		if (json_is_string(item))
			buf_add(rest, text_of(item).ptr, text_of(item).len);
		else
			json_append(rest, item, false);
	}
	shorten(list, count);
}

/* Of a terminal's output, the newest matters most. */
static bool keeps_end(const char *key)
{
	return streq(key, "output") || streq(key, "screen") || streq(key, "value") ||
	       streq(key, "chunk");
}

static void cut_largest(json_t *result, size_t excess)
{
	AUTO(buf_free) struct buf rest = { 0 };
	struct json_field f = { 0 };

	find_largest(result, &f);
	if (!f.json)
		return;
	size_t room = f.size - MIN(f.size, excess + MARK_BYTES);
	bool keep_end = keeps_end(f.key);
	bool was_cut = json_is_true(json_object_get(f.parent, "truncated"));

	if (was_cut && keep_end)
		buf_puts(&rest, "[kolu: what came before this was cut.]\n");
	if (json_is_string(f.json))
		cut_text(f.json, keep_end, room, &rest);
	else
		cut_list(f.json, room, &rest);
	if (was_cut && !keep_end) {
		end_line(&rest);
		buf_puts(&rest, "[kolu: what came after this was cut.]\n");
	}
	json_object_set_new(f.parent, "truncated", json_true());
	json_object_set_new(f.parent, "more", overflow_store(buf_bytes(&rest), keep_end));
}

/* Events that are left out must not be acknowledged. The next call then brings them. */
static void postpone_events(json_t *met, size_t excess)
{
	json_t *events = json_object_get(met, "events");
	size_t size = size_of(events), room = size - MIN(size, excess + strlen("[]"));
	size_t fitting = count_fitting(events, &room), count = MAX(fitting, 1);

	shorten(events, count);
	json_object_set(met, "ackAfter", json_object_get(json_array_get(events, count - 1), "seq"));
}

/* What JSON escaping adds is known only afterwards, so a read is repeated until it fits. */
static int call_with_max_bytes(struct rpc_client *padi, enum verb_id tool, json_t *input,
                               size_t max_bytes, json_t **out)
{
	const struct arg *limit = tool_field(tool, "maxBytes");
	AUTO(json_decrefp) json_t *asked = json_is_object(input) ? json_copy(input) : json_object();
	bool repeatable = tool_only_reads(tool);
	int64_t target = (int64_t)(max_bytes - max_bytes / 16);
	int64_t bytes = MIN(MAX(target, repeatable ? 0 : EXEC_KEPT_BYTES), limit->max);

	for (;;) {
		json_object_set_new(asked, "maxBytes", json_integer(bytes));
		if (tool_call(padi, tool, asked, out) < 0)
			return -1;
		size_t size = size_of(*out);
		if (size <= max_bytes || !repeatable || bytes == limit->min)
			return 0;
		json_decrefp(out);
		bytes = MAX(bytes * target / (int64_t)size, limit->min);
	}
}

int result_limit_call(struct rpc_client *padi, enum verb_id tool, json_t *input, size_t max_bytes,
                      json_t **out)
{
	if (tool == VERB_IMAGE || json_is_number(json_object_get(input, "maxBytes")))
		return tool_call(padi, tool, input, out);
	int rc = tool_field(tool, "maxBytes")
	                 ? call_with_max_bytes(padi, tool, input, max_bytes, out)
	                 : tool_call(padi, tool, input, out);
	if (rc < 0)
		return rc;
	if (tool == VERB_WATCH_NEXT && size_of(*out) > max_bytes)
		postpone_events(json_object_get(*out, "met"), size_of(*out) - max_bytes);
	if (size_of(*out) > max_bytes)
		cut_largest(*out, size_of(*out) - max_bytes);
	return 0;
}
