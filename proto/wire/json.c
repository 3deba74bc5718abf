#include "proto/wire/json.h"

#include "proto/lib/utf8.h"
#include "proto/wire/message.h"

/* Half of the wire's limits, as an argument may come back deep inside a result. */
enum { DEPTH_MAX = SCAN_DEPTH_MAX / 2, VALUES_MAX = WIRE_REQUEST_VALUES_MAX / 2 };
static const double EXACT_MAX = 0x1p53;

json_t *json_from_text(struct bytes text)
{
	AUTO(buf_free) struct buf repaired = { 0 };

	if (!utf8_valid(text)) {
		utf8_repair(&repaired, text);
		text = buf_bytes(&repaired);
	}
	return json_stringn_nocheck((const char *)text.ptr, text.len);
}

json_t *json_from_value(value *v)
{
	json_t *json;

	if (value_is_bytes(v))
		return json_from_text(value_bytes(v, NULL));
	if (value_is_int(v))
		return json_integer(v->via.i64);
	switch (v ? v->type : MSGPACK_OBJECT_NIL) {
	case MSGPACK_OBJECT_BOOLEAN:
		return json_boolean(v->via.boolean);
	case MSGPACK_OBJECT_FLOAT32:
	case MSGPACK_OBJECT_FLOAT64:
		json = json_real(v->via.f64);
		return json ? json : json_null(); /* not finite */
	case MSGPACK_OBJECT_ARRAY:
		json = json_array();
		for (size_t i = 0; i < value_count(v); i++)
			json_array_append_new(json, json_from_value(value_at(v, i)));
		return json;
	case MSGPACK_OBJECT_MAP:
		json = json_object();
		for (size_t i = 0; i < v->via.map.size; i++) {
			AUTO(freep) char *key = value_strdup(&v->via.map.ptr[i].key, NULL);

			json_object_set_new(json, key, json_from_value(&v->via.map.ptr[i].val));
		}
		return json;
	default:
		return json_null();
	}
}

json_t *json_from_pack(struct pack *map)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked memory = { 0 };

	return json_from_value(value_unpack(pack_finish(map), &memory));
}

json_t *json_from_error(const struct error *err)
{
	return json_pack("{s:o, s:o}", "kind", json_from_text(bytes_of(error_kind_name(err->kind))),
	                 "message", json_from_text(bytes_of(err->message)));
}

const char *json_c_string(const json_t *json)
{
	const char *text = json_string_value(json);

	return text && strlen(text) == json_string_length(json) ? text : NULL;
}

bool json_has(const json_t *json, const char *key, const char *text)
{
	return streq_ptr(json_c_string(json_object_get(json, key)), text);
}

json_t *json_parse(struct bytes text, struct error *err)
{
	json_error_t why;

	text = utf8_skip_bom(text);
	if (!utf8_valid(text)) {
		error_set(err, ERR_BAD_JSON, "JSON must be UTF-8, and this is not");
		return NULL;
	}
	json_t *json = json_loadb((const char *)text.ptr, text.len,
	                          JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &why);
	if (!json)
		error_set(err, ERR_BAD_JSON, "invalid JSON at byte %d: %s", why.position, why.text);
	return json;
}

/* JSON allows U+0080 to U+009F unescaped, but a terminal takes them for control characters. jansson
 * splits no character between two calls. */
static int append(const char *text, size_t len, void *out)
{
	for (const char *lead; len > 1 && (lead = memchr(text, 0xc2, len - 1));) {
		size_t before = (size_t)(lead - text);
		bool is_control = (uint8_t)lead[1] < 0xa0;

		buf_add(out, text, is_control ? before : before + 2);
		if (is_control)
			buf_printf(out, "\\u%04X", (uint8_t)lead[1]);
		text += before + 2;
		len -= before + 2;
	}
	buf_add(out, text, len);
	return 0;
}

void json_append(struct buf *out, const json_t *json, bool indented)
{
	json_dump_callback(json, append, out,
	                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) |
	                           (indented ? JSON_INDENT(2) : JSON_COMPACT));
}

struct json_converter {
	msgpack_zone *zone;
	size_t values;
};

static msgpack_object from_integer(int64_t number)
{
	return (msgpack_object){
		number < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER,
		{ .i64 = number },
	};
}

/* To JSON, 5.0 and 5e0 are the integer 5. */
static msgpack_object from_real(double number)
{
	if (number >= -EXACT_MAX && number <= EXACT_MAX && number == (double)(int64_t)number)
		return from_integer((int64_t)number);
	return (msgpack_object){ MSGPACK_OBJECT_FLOAT64, { .f64 = number } };
}

static msgpack_object from_string(const char *text, size_t len)
{
	return (msgpack_object){ MSGPACK_OBJECT_STR, { .str = { (uint32_t)len, text } } };
}

static msgpack_object from_scalar(const json_t *json)
{
	if (json_is_string(json))
		return from_string(json_string_value(json), json_string_length(json));
	if (json_is_integer(json))
		return from_integer(json_integer_value(json));
	if (json_is_real(json))
		return from_real(json_real_value(json));
	if (json_is_boolean(json))
		return (msgpack_object){ MSGPACK_OBJECT_BOOLEAN,
			                 { .boolean = json_is_true(json) } };
	return (msgpack_object){ .type = MSGPACK_OBJECT_NIL };
}

static bool convert(struct json_converter *c, json_t *json, unsigned depth, msgpack_object *out)
{
	size_t items = json_array_size(json), entries = json_object_size(json), i = 0;
	const char *key;
	json_t *part;

	if (!json_is_array(json) && !json_is_object(json)) {
		*out = from_scalar(json);
		return true;
	}
	c->values += items + 2 * entries;
	if (depth == DEPTH_MAX || c->values > VALUES_MAX)
		return false;
	void *memory = msgpack_zone_malloc(c->zone, (items + 2 * entries + 1) * sizeof *out);
	if (!memory)
		abort();
	if (json_is_array(json)) {
		*out = (msgpack_object){ MSGPACK_OBJECT_ARRAY,
			                 { .array = { (uint32_t)items, memory } } };
		for (; (part = json_array_get(json, i)); i++)
			if (!convert(c, part, depth + 1, &out->via.array.ptr[i]))
				return false;
		return true;
	}
	*out = (msgpack_object){ MSGPACK_OBJECT_MAP, { .map = { (uint32_t)entries, memory } } };
	json_object_foreach(json, key, part)
	{
		out->via.map.ptr[i].key = from_string(key, strlen(key));
		if (!convert(c, part, depth + 1, &out->via.map.ptr[i++].val))
			return false;
	}
	return true;
}

int json_to_value(json_t *json, msgpack_zone *zone, msgpack_object *out, struct error *err)
{
	struct json_converter c = { .zone = zone };

	if (convert(&c, json, 0, out))
		return 0;
	return FAIL(err, ERR_TOO_LARGE,
	            "the input may be nested %d deep and hold %d values, no more", DEPTH_MAX,
	            VALUES_MAX);
}
