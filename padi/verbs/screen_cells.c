/* screen_cells: a screen as rows of styled spans, for a client to draw. */
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

/* As [text, cols, foreground, background, underline colour, attributes], without final zeros. */
static void pack_span(const struct render_span *span, struct bytes text, struct pack *out)
{
	const struct style *s = &span->style;
	uint32_t style[] = { s->foreground, s->background, s->underline_colour, s->attributes };
	size_t count = COUNT(style);

	while (count && !style[count - 1])
		count--;
	pack_list(out, NULL);
	pack_text(out, NULL, text);
	pack_int(out, NULL, span->cols);
	for (size_t i = 0; i < count; i++)
		pack_int(out, NULL, style[i]);
	pack_end(out);
}

static void pack_row(struct bytes row, struct pack *out)
{
	struct render_span span;

	pack_list(out, NULL);
	for (; row.len > sizeof span; row = bytes_skip(row, sizeof span + span.len)) {
		memcpy(&span, row.ptr, sizeof span);
		pack_span(&span, (struct bytes){ row.ptr + sizeof span, span.len }, out);
	}
	pack_end(out);
}

static int describe(struct screen_read *r, struct pack *out)
{
	size_t lines = (size_t)value_int(r->args, "lines", 0);
	struct render_options options = { .history = lines, .viewport = true, .spans = true };
	const struct store_copy *copy = &r->history.copy;
	AUTO(rendering_free) struct rendering rows = { 0 };
	int rc = screen_read_before(r, UINT64_MAX, lines, CROSS_GAPS);

	if (rc == 0)
		rc = screen_render_rows(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
		                        &rows);
	if (rc < 0)
		return rc;
	size_t to = lines ? MAX(rows.used, 1) : rows.count, from = lines ? to - MIN(lines, to) : 0;
	size_t cursor = rows.viewport + r->head.cursor_y;

	pack_int(out, "offset", (int64_t)copy->offset);
	pack_int(out, "cols", r->head.cols);
	pack_int(out, "rows", (int64_t)(to - from));
	if ((r->head.modes & SCREEN_CURSOR_VISIBLE) && cursor >= from && cursor < to &&
	    r->is_active) {
		pack_map(out, "cursor");
		pack_int(out, "x", r->head.cursor_x);
		pack_int(out, "y", (int64_t)(cursor - from));
		pack_end(out);
	}
	pack_list(out, "cells");
	for (size_t row = from; row < to; row++)
		pack_row(rendering_text(&rows, row, row + 1), out);
	pack_end(out);
	return 0;
}

void verb_screen_cells(struct call *call)
{
	screen_answer(call, describe);
}
