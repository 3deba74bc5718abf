#include "proto/wire/message.h"

#include <errno.h>

enum { BUFFER_KEPT_MAX = 256 * KIB };

void message_free(struct message *m)
{
	if (m->zone)
		msgpack_zone_free(m->zone);
	*m = (struct message){ 0 };
}

bool message_failed(const struct message *m, struct error *err)
{
	if (!m->error)
		return false;
	AUTO(freep) char *kind = value_strdup(m->error, "kind");
	AUTO(freep) char *message = value_strdup(m->error, "message");
	error_set(err, kind ? error_kind_parse(kind) : ERR_UNKNOWN, "%s",
	          message ? message : "no reason was given");
	return true;
}

/* The specification wraps parameters in a list. A bare map is taken too. */
static bool read_call(struct message *m, value *method, value *params)
{
	m->method = method;
	m->body = value_get(params->type == MSGPACK_OBJECT_ARRAY ? value_at(params, 0) : params,
	                    NULL);
	return value_is_bytes(method);
}

static bool read_envelope(struct message *m, value *list)
{
	int64_t type = value_int(value_at(list, 0), NULL, -1);
	int64_t id = value_int(value_at(list, 1), NULL, -1);

	if (type == MESSAGE_NOTIFICATION) {
		m->type = MESSAGE_NOTIFICATION;
		return value_count(list) == 3 && read_call(m, value_at(list, 1), value_at(list, 2));
	}
	if (value_count(list) != 4 || id < 0 || id > UINT32_MAX)
		return false;
	m->id = (uint32_t)id;
	if (type == MESSAGE_REQUEST)
		return read_call(m, value_at(list, 2), value_at(list, 3));
	m->type = MESSAGE_RESPONSE;
	m->error = value_get(value_at(list, 2), NULL);
	m->body = value_get(value_at(list, 3), NULL);
	return type == MESSAGE_RESPONSE;
}

/* The values point into the frame, so the message keeps its own copy of it. */
static int decode(struct bytes frame, struct message *out)
{
	struct message m = { .size = frame.len, .zone = msgpack_zone_new(2 * (size_t)KIB) };
	char *copy = m.zone ? msgpack_zone_malloc_no_align(m.zone, frame.len) : NULL;
	msgpack_object list;

	if (!copy)
		abort();
	memcpy(copy, frame.ptr, frame.len);
	if (msgpack_unpack(copy, frame.len, NULL, m.zone, &list) != MSGPACK_UNPACK_SUCCESS ||
	    !read_envelope(&m, &list)) {
		message_free(&m);
		return -EBADMSG;
	}
	*out = m;
	return 0;
}

struct message_reader message_reader_new(bool server)
{
	struct scan limits = {
		.max_bytes = server ? WIRE_REQUEST_MAX : WIRE_REPLY_MAX,
		.max_values = server ? WIRE_REQUEST_VALUES_MAX : WIRE_REPLY_VALUES_MAX,
	};

	return (struct message_reader){ .scan = limits };
}

void message_reader_free(struct message_reader *in)
{
	buf_free(&in->data);
	*in = (struct message_reader){
		.scan = { in->scan.max_bytes, in->scan.max_values, 0, 0, 0, { 0 } }
	};
}

uint8_t *message_reader_reserve(struct message_reader *in, size_t n)
{
	buf_drop(&in->data, in->taken);
	in->taken = 0;
	return buf_reserve(&in->data, n);
}

int message_reader_next(struct message_reader *in, struct message *out)
{
	struct bytes rest = bytes_skip(buf_bytes(&in->data), in->taken);
	size_t len;

	if (!rest.len && in->data.cap > BUFFER_KEPT_MAX)
		message_reader_free(in);
	/* Refused at once, or a stray line of text would leave its sender waiting. */
	if (rest.len && (*rest.ptr & 0xf0) != 0x90 && (*rest.ptr & 0xfe) != 0xdc)
		return -EBADMSG;
	int rc = scan_next(&in->scan, rest, &len);
	if (rc < 0)
		return rc;
	in->taken += len;
	return decode((struct bytes){ rest.ptr, len }, out);
}

static void add_map(struct buf *out, struct pack *map)
{
	struct bytes bytes = map ? pack_finish(map) : bytes_of("\x80");

	buf_add(out, bytes.ptr, bytes.len);
}

static msgpack_packer begin(struct buf *out, enum message_type type, uint32_t id)
{
	msgpack_packer packer = pack_into(out);

	msgpack_pack_array(&packer, type == MESSAGE_NOTIFICATION ? 3 : 4);
	msgpack_pack_int(&packer, (int)type);
	if (type != MESSAGE_NOTIFICATION)
		msgpack_pack_uint32(&packer, id);
	return packer;
}

static void add_call(msgpack_packer packer, const char *method, struct pack *params)
{
	msgpack_pack_str_with_body(&packer, method, strlen(method));
	msgpack_pack_array(&packer, 1);
	add_map(packer.data, params);
}

void message_request(struct buf *out, uint32_t id, const char *method, struct pack *params)
{
	add_call(begin(out, MESSAGE_REQUEST, id), method, params);
}

void message_notification(struct buf *out, const char *method, struct pack *params)
{
	add_call(begin(out, MESSAGE_NOTIFICATION, 0), method, params);
}

void message_result(struct buf *out, uint32_t id, struct pack *result)
{
	msgpack_packer packer = begin(out, MESSAGE_RESPONSE, id);

	msgpack_pack_nil(&packer);
	add_map(out, result);
}

void message_error(struct buf *out, uint32_t id, const struct error *err, struct pack *details)
{
	AUTO(pack_free) struct pack none = { 0 };
	struct pack *map = details ? details : &none;
	msgpack_packer packer = begin(out, MESSAGE_RESPONSE, id);

	pack_finish(map);
	pack_str(map, "kind", error_kind_name(err->kind));
	pack_str(map, "message", err->message);
	add_map(out, map);
	msgpack_pack_nil(&packer);
}
