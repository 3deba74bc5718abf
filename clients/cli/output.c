#include "clients/cli/output.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/cli/arguments.h"
#include "proto/base/fd.h"
#include "proto/base/id.h"
#include "proto/base/utf8.h"

void output_write(struct bytes data)
{
	int rc = fd_write_all(STDOUT_FILENO, data);

	if (rc == -EPIPE)
		_exit(0);
	if (rc < 0) {
		output_complaint("cannot write the output: %s", strerror(-rc));
		_exit(1);
	}
}

void output_line(struct bytes text)
{
	AUTO(buf_free) struct buf line = { 0 };

	buf_add(&line, text.ptr, text.len);
	buf_byte(&line, '\n');
	output_write(buf_bytes(&line));
}

static json_t *json_text(struct bytes text)
{
	AUTO(buf_free) struct buf repaired = { 0 };

	if (!utf8_valid(text)) {
		utf8_repair(&repaired, text);
		text = buf_bytes(&repaired);
	}
	return json_stringn_nocheck((const char *)text.ptr, text.len);
}

static json_t *to_json(value *v)
{
	json_t *json;

	if (value_is_bytes(v))
		return json_text(value_bytes(v, NULL));
	if (value_is_int(v))
		return json_integer(v->via.i64);
	switch (v ? v->type : MSGPACK_OBJECT_NIL) {
	case MSGPACK_OBJECT_BOOLEAN:
		return json_boolean(v->via.boolean);
	case MSGPACK_OBJECT_ARRAY:
		json = json_array();
		for (size_t i = 0; i < value_count(v); i++)
			json_array_append_new(json, to_json(value_at(v, i)));
		return json;
	case MSGPACK_OBJECT_MAP:
		json = json_object();
		for (size_t i = 0; i < v->via.map.size; i++) {
			AUTO(freep) char *key = value_strdup(&v->via.map.ptr[i].key, NULL);

			json_object_set_new(json, key, to_json(&v->via.map.ptr[i].val));
		}
		return json;
	default:
		return json_null();
	}
}

static int append(const char *text, size_t len, void *out)
{
	buf_add(out, text, len);
	return 0;
}

void json_format(value *v, struct buf *out)
{
	json_t *json = to_json(v);

	json_dump_callback(json, append, out, JSON_INDENT(2) | JSON_ENCODE_ANY);
	buf_byte(out, '\n');
	json_decref(json);
}

void json_format_pack(struct pack *map, struct buf *out)
{
	struct bytes packed = pack_finish(map);
	msgpack_unpacked unpacked;

	msgpack_unpacked_init(&unpacked);
	msgpack_unpack_next(&unpacked, (const char *)packed.ptr, packed.len, NULL);
	json_format(&unpacked.data, out);
	msgpack_unpacked_destroy(&unpacked);
}

void output_json(value *v)
{
	AUTO(buf_free) struct buf out = { 0 };

	json_format(v, &out);
	output_write(buf_bytes(&out));
}

void output_json_pack(struct pack *map)
{
	AUTO(buf_free) struct buf out = { 0 };

	json_format_pack(map, &out);
	output_write(buf_bytes(&out));
}

PRINTF(2, 0) static void remark(const char *prefix, const char *format, va_list args)
{
	AUTO(buf_free) struct buf line = { 0 };
	char text[2000];

	vsnprintf(text, sizeof text, format, args);
	buf_puts(&line, prefix);
	utf8_printable(&line, bytes_of(text));
	buf_byte(&line, '\n');
	fd_write_all(STDERR_FILENO, buf_bytes(&line));
}

void output_trailer(const struct invocation *in, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!flag_value(in, "json"))
		remark("— ", format, args);
	va_end(args);
}

void output_complaint(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	remark("kolu: ", format, args);
	va_end(args);
}

static char last_words[256];
static volatile sig_atomic_t last_words_len;

static void on_interrupt(int signo UNUSED)
{
	ssize_t written UNUSED =
	        last_words_len ? write(STDOUT_FILENO, last_words, (size_t)last_words_len) : 0;

	_exit(EXIT_INTERRUPTED);
}

void output_on_interrupt(struct bytes text)
{
	struct sigaction action = { .sa_handler = on_interrupt };

	last_words_len = 0;
	if (text.len <= sizeof last_words) {
		memcpy(last_words, text.ptr, text.len);
		last_words_len = (sig_atomic_t)text.len;
	}
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

const char *result_id(value *result)
{
	static char id[ID_SIZE];
	AUTO(freep) char *text = value_strdup(result, "id");

	id_copy(id, text ? text : "");
	return id;
}
