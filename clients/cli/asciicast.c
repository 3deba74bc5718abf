#include "clients/cli/asciicast.h"

#include <inttypes.h>

#include "clients/cli/streamed_output.h"
#include "proto/wire/json.h"

enum { EVENT_BYTES = 64 * KIB };

static void add_event(const struct asciicast *cast, char code, struct bytes text, struct buf *out)
{
	json_t *string = json_from_text(text);

	buf_printf(out, "[%" PRId64 ".%03" PRId64 ", \"%c\", ", cast->elapsed_ms / 1000,
	           cast->elapsed_ms % 1000, code);
	json_append(out, string, false);
	buf_puts(out, "]\n");
	json_decref(string);
}

static void add_header(const struct asciicast *cast, struct buf *out)
{
	buf_printf(out, "{\"version\": 2, \"width\": %" PRId64 ", \"height\": %" PRId64, cast->cols,
	           cast->rows);
	if (cast->last_epoch_ms)
		buf_printf(out, ", \"timestamp\": %" PRId64, cast->last_epoch_ms / 1000);
	buf_puts(out, "}\n");
}

/* Go on at a mark's time, if it has one, and size. Time never runs backwards, as the date may. */
static void apply_mark(struct asciicast *cast, value *mark, struct buf *out)
{
	int64_t cols = value_int(mark, "cols", 0), rows = value_int(mark, "rows", 0);
	int64_t at = MIN(MAX(value_int(mark, "at", cast->last_epoch_ms), 0), INT64_MAX >> 16);
	bool is_resized = cols != cast->cols || rows != cast->rows;
	AUTO(freep) char *size = xasprintf("%" PRId64 "x%" PRId64, cols, rows);

	if (cast->last_epoch_ms)
		cast->elapsed_ms =
		        MIN(cast->elapsed_ms + MAX(at - cast->last_epoch_ms, 0), INT64_MAX / 2);
	cast->last_epoch_ms = at;
	cast->cols = cols;
	cast->rows = rows;
	if (!cast->has_header)
		add_header(cast, out);
	else if (is_resized)
		add_event(cast, 'r', bytes_of(size), out);
	cast->has_header = true;
}

/* Takes len bytes off *data, or all that it has. */
static void add_output(struct asciicast *cast, struct bytes *data, size_t len, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (len = MIN(len, data->len); len; text.len = 0) {
		struct bytes part = { data->ptr, MIN(len, EVENT_BYTES) };

		text_take_whole(&cast->held, part, &text);
		if (text.len)
			add_event(cast, 'o', buf_bytes(&text), out);
		*data = bytes_skip(*data, part.len);
		len -= part.len;
	}
}

/* Output from before the log has no marks, so the terminal's present size stands in. */
void asciicast_begin(struct asciicast *cast, value *piece)
{
	AUTO(buf_free) struct buf out = { 0 };
	value *marks = value_get(piece, "times");

	if (!cast->has_header)
		apply_mark(cast, value_count(marks) ? value_at(marks, 0) : piece, &out);
	output_write(buf_bytes(&out));
}

void asciicast_print(struct asciicast *cast, int64_t offset, struct bytes data, value *marks,
                     bool follows_gap)
{
	AUTO(buf_free) struct buf out = { 0 };
	uint64_t end = (uint64_t)offset + data.len;

	if (follows_gap)
		add_event(cast, 'm', bytes_of("output is missing here"), &out);
	for (size_t i = 0; i < value_count(marks); i++) {
		uint64_t at = (uint64_t)value_int(value_at(marks, i), "offset", 0);

		add_output(cast, &data, at - (end - data.len), &out);
		if (data.len)
			apply_mark(cast, value_at(marks, i), &out);
	}
	add_output(cast, &data, data.len, &out);
	output_write(buf_bytes(&out));
}

void asciicast_end(struct asciicast *cast)
{
	AUTO(buf_free) struct buf out = { 0 };

	if (cast->held.len)
		add_event(cast, 'o', buf_bytes(&cast->held), &out);
	output_write(buf_bytes(&out));
	buf_free(&cast->held);
}
