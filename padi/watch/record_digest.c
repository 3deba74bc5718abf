#include "padi/watch/record_digest.h"

#include <stdio.h>

#include "padi/watch/reported_state.h"

/* Append the fields that record_hash covers, and note the others in *digest. path is the map's
 * dotted path in the Record. */
static void add_stable_fields(value *map, const char *path, struct pack *out,
                              struct record_digest *digest)
{
	for (size_t i = 0; i < map->via.map.size; i++) {
		value *key = &map->via.map.ptr[i].key, *v = &map->via.map.ptr[i].val;
		struct bytes name = value_bytes(key, NULL);
		char inner[64];

		snprintf(inner, sizeof inner, "%.30s%s%.*s", path, *path ? "." : "",
		         (int)MIN(name.len, 30), name.ptr);
		const struct sensor_field *field = sensor_field_find(inner);
		enum sensor_field_kind kind = field ? field->kind : 0;

		if (kind == FIELD_PLACEHOLDER)
			digest->is_pending |= value_is(v, NULL, field->placeholder);
		if (kind == FIELD_COSMETIC)
			digest->title_hash = reported_state_hash(value_bytes(v, NULL));
		if (kind == FIELD_VOLATILE || kind == FIELD_COSMETIC ||
		    v->type == MSGPACK_OBJECT_NIL)
			continue;
		pack_value(out, NULL, key);
		if (v->type == MSGPACK_OBJECT_MAP)
			add_stable_fields(v, inner, out, digest);
		else
			pack_value(out, NULL, v);
	}
}

struct record_digest record_digest_of(const struct terminal *t)
{
	AUTO(pack_free) struct pack record = { 0 }, stable = { 0 };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };
	struct record_digest digest = { .is_pending = observed_is_pending(terminal_observed(t)) };

	terminal_describe(t, &record);
	add_stable_fields(value_unpack(pack_finish(&record), &unpacked), "", &stable, &digest);
	digest.record_hash = reported_state_hash(pack_finish(&stable));
	return digest;
}
