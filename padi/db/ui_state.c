#include "padi/db/ui_state.h"

enum { BYTES_MAX = 16 * KIB, DEPTH_MAX = 6 };

static const char *const FIELDS[] = { "themeName", "canvasLayout", "subPanel", "rightPanel" };

/* A reply nests the value deeper than the request did, and must stay within the wire's limit. */
static bool is_deeper(value *v, unsigned depth)
{
	bool map = v && v->type == MSGPACK_OBJECT_MAP;

	if (!map && !(v && v->type == MSGPACK_OBJECT_ARRAY))
		return false;
	for (size_t i = 0; depth && i < (map ? v->via.map.size : value_count(v)); i++)
		if (map ? is_deeper(&v->via.map.ptr[i].key, depth - 1) ||
		                    is_deeper(&v->via.map.ptr[i].val, depth - 1)
		        : is_deeper(value_at(v, i), depth - 1))
			return true;
	return !depth;
}

int ui_state_update(struct buf *stored, value *args, int64_t seen_at, struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	AUTO(pack_free) struct pack map = { 0 };
	value *old = value_unpack(buf_bytes(stored), &unpacked);

	for (size_t i = 0; i < COUNT(FIELDS); i++) {
		value *given = value_get(args, FIELDS[i]);

		if (is_deeper(given, DEPTH_MAX))
			return FAIL(err, ERR_TOO_LARGE, "%s is nested more than %d deep", FIELDS[i],
			            DEPTH_MAX);
		pack_value(&map, FIELDS[i], given ? given : value_get(old, FIELDS[i]));
	}
	if (map.out.len > BYTES_MAX)
		return FAIL(err, ERR_TOO_LARGE, "the fields for user interfaces exceed %d bytes",
		            BYTES_MAX);
	if (seen_at)
		pack_int(&map, "seenAt", seen_at);
	else
		pack_value(&map, "seenAt", value_get(old, "seenAt"));
	if (map.out.len) {
		struct bytes packed = pack_finish(&map);

		stored->len = 0;
		buf_add(stored, packed.ptr, packed.len);
	}
	return 0;
}

void ui_state_describe(struct bytes stored, struct pack *out)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	value *map = value_unpack(stored, &unpacked);

	for (size_t i = 0; i < COUNT(FIELDS); i++)
		pack_value(out, FIELDS[i], value_get(map, FIELDS[i]));
	pack_value(out, "seenAt", value_get(map, "seenAt"));
}

int64_t ui_state_seen_at(struct bytes stored)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };

	return value_int(value_unpack(stored, &unpacked), "seenAt", 0);
}
