#include "proto/wire/value.h"

#include "proto/wire/message.h"

value *value_unpack(struct bytes in, msgpack_unpacked *room)
{
	struct scan scan = { .max_bytes = WIRE_REPLY_MAX, .max_values = WIRE_REPLY_VALUES_MAX };
	size_t len;

	if (scan_next(&scan, in, &len) < 0 ||
	    msgpack_unpack_next(room, (const char *)in.ptr, len, NULL) != MSGPACK_UNPACK_SUCCESS)
		return NULL;
	return &room->data;
}

value *value_get(value *map, const char *key)
{
	if (!key || !map)
		return map && map->type != MSGPACK_OBJECT_NIL ? map : NULL;
	if (map->type != MSGPACK_OBJECT_MAP)
		return NULL;
	size_t len = strlen(key);
	for (uint32_t i = map->via.map.size; i-- > 0;) {
		const msgpack_object_kv *entry = &map->via.map.ptr[i];
		const msgpack_object_str *name = &entry->key.via.str; /* a bin has the same shape */

		if (value_is_bytes(&entry->key) && name->size == len &&
		    !memcmp(name->ptr, key, len))
			return value_get(&entry->val, NULL);
	}
	return NULL;
}

size_t value_count(value *list)
{
	return list && list->type == MSGPACK_OBJECT_ARRAY ? list->via.array.size : 0;
}

value *value_at(value *list, size_t index)
{
	return index < value_count(list) ? &list->via.array.ptr[index] : NULL;
}

bool value_is_int(value *v)
{
	return v && (v->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
	             (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER && v->via.u64 <= INT64_MAX));
}

bool value_is_bytes(value *v)
{
	return v && (v->type == MSGPACK_OBJECT_STR || v->type == MSGPACK_OBJECT_BIN);
}

bool value_bool(value *map, const char *key)
{
	value *v = value_get(map, key);

	return v && v->type == MSGPACK_OBJECT_BOOLEAN && v->via.boolean;
}

int64_t value_int(value *map, const char *key, int64_t absent)
{
	value *v = value_get(map, key);

	return value_is_int(v) ? v->via.i64 : absent;
}

struct bytes value_bytes(value *map, const char *key)
{
	value *v = value_get(map, key);

	if (v && v->type == MSGPACK_OBJECT_STR && v->via.str.size)
		return (struct bytes){ (const uint8_t *)v->via.str.ptr, v->via.str.size };
	if (v && v->type == MSGPACK_OBJECT_BIN && v->via.bin.size)
		return (struct bytes){ (const uint8_t *)v->via.bin.ptr, v->via.bin.size };
	return bytes_of("");
}

bool value_is(value *map, const char *key, const char *text)
{
	return bytes_equal(value_bytes(map, key), bytes_of(text));
}

char *value_strdup(value *map, const char *key)
{
	value *v = value_get(map, key);
	struct bytes text = value_bytes(v, NULL);

	return value_is_bytes(v) ? xstrndup((const char *)text.ptr, text.len) : NULL;
}

void value_strv(value *map, const char *key, struct strv *out)
{
	value *list = value_get(map, key);

	for (size_t i = 0; i < value_count(list); i++)
		if (value_is_bytes(value_at(list, i)))
			strv_take(out, value_strdup(value_at(list, i), NULL));
}

struct exit_info value_exit(value *map, const char *key)
{
	value *v = value_get(map, key);

	if (value_get(v, "code"))
		return (struct exit_info){ EXIT_BY_CODE, (int32_t)value_int(v, "code", 0) };
	if (value_get(v, "signal"))
		return (struct exit_info){ EXIT_BY_SIGNAL, (int32_t)value_int(v, "signal", 0) };
	return (struct exit_info){ v ? EXIT_NOT_KNOWN : EXIT_NONE, 0 };
}
