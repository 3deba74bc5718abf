#include "clients/cli/streamed_output.h"

#include <unistd.h>

#include "proto/lib/utf8.h"
#include "proto/wire/json.h"

enum { JSON_HELD_BYTES = MIB };

void raw_output_print(struct output_sanitizer *s, struct bytes data)
{
	AUTO(buf_free) struct buf shown = { 0 };

	if (isatty(STDOUT_FILENO)) {
		sanitize_add_output(s, &shown, data);
		data = buf_bytes(&shown);
	}
	output_write(data);
}

void raw_output_end(struct output_sanitizer *s)
{
	AUTO(buf_free) struct buf shown = { 0 };

	sanitize_end_output(s, &shown);
	output_write(buf_bytes(&shown));
}

void text_take_whole(struct buf *held, struct bytes data, struct buf *text)
{
	buf_add(held, data.ptr, data.len);
	size_t len = held->len - utf8_unfinished_length(buf_bytes(held));

	buf_add(text, held->ptr, len);
	buf_drop(held, len);
}

/* Print the first len bytes of the text, as part of a JSON string. */
static void print_text(struct json_stream *s, size_t len)
{
	AUTO(buf_free) struct buf opening = { 0 }, quoted = { 0 };
	json_t *string = json_from_text((struct bytes){ buf_bytes(&s->text).ptr, len });

	if (!s->is_open)
		buf_printf(&opening, "{\n  \"%s\": \"", s->key);
	s->is_open = true;
	json_append(&quoted, string, false);
	json_decref(string);
	output_write(buf_bytes(&opening));
	output_write((struct bytes){ quoted.ptr + 1, quoted.len - 2 });
	buf_drop(&s->text, len);
}

void json_stream_add(struct json_stream *s, struct bytes text)
{
	buf_add(&s->text, text.ptr, text.len);
	if (s->text.len >= JSON_HELD_BYTES)
		print_text(s, s->text.len - utf8_unfinished_length(buf_bytes(&s->text)));
}

void json_stream_pack(const struct json_stream *s, struct pack *fields)
{
	if (!s->is_open)
		pack_text(fields, s->key, buf_bytes(&s->text));
}

void json_stream_end(struct json_stream *s, struct pack *fields)
{
	AUTO(pack_free) struct pack failed = { 0 };
	AUTO(buf_free) struct buf rest = { 0 };

	pack_bool(&failed, "truncated", true);
	if (s->is_open) {
		json_t *object = json_from_pack(fields ? fields : &failed);

		print_text(s, s->text.len);
		buf_byte(&rest, '"');
		json_append(&rest, object, true);
		json_decref(object);
		rest.ptr[1] = ','; /* in place of the opening brace */
		buf_byte(&rest, '\n');
		output_write(buf_bytes(&rest));
	} else if (fields) {
		output_json_pack(fields);
	}
	buf_free(&s->text);
}
