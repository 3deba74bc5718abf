/* Feed standard input to the emulator and print its state as JSON.
 *
 *   vt_drive COLS ROWS [OFFSET | OFFSET:COLSxROWS]... <stream
 *
 * There is one object, on a line of its own, for each OFFSET and one for the end of the stream.
 * OFFSET:COLSxROWS resizes there instead. Offsets come in order. An object holds:
 *
 *   cols, rows
 *   screen, history   lines of text; history is wrapped to the present width
 *   cursor            [x, y], from 0
 *   modes             alternate, insert, newline, origin, private (the numbers of the other private
 *                     modes that are set), margins ([top, bottom, left, right]), cursor_shape,
 *                     kitty_flags, kitty_depth, modify_other_keys, charsets, styled (the pen)
 *   title
 *   wrapped           for each row, whether it runs on into the next
 *   cells             for each row, [x, text, width, foreground, background, underline colour,
 *                     attributes, link] (proto/screen/style.h) for each but the unstyled spaces
 *   replies, paint    the answers so far; the repaint
 *   visible           in hex, what a viewer has had of the stream */
#include <jansson.h>
#include <stdio.h>

#include "kaval/vt/terminal.h"
#include "test/support/vt_rig.h"

static json_t *string_of(struct bytes text)
{
	return json_stringn((const char *)text.ptr, text.len);
}

static json_t *hex_of(struct bytes data)
{
	AUTO(buf_free) struct buf hex = { 0 };

	for (size_t i = 0; i < 2 * data.len; i++)
		buf_byte(&hex, "0123456789abcdef"[data.ptr[i / 2] >> (i % 2 ? 0 : 4) & 15]);
	return string_of(buf_bytes(&hex));
}

static json_t *lines_of(const char *text)
{
	json_t *lines = json_array();

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		json_array_append_new(lines, json_stringn(text, (size_t)(end - text)));
	return lines;
}

static json_t *cells_of(struct row_reader *row)
{
	json_t *cells = json_array();

	for (struct row_span span; row_read(row, 1, &span);) {
		const struct style *style = &span.style;

		if (bytes_equal(span.text, bytes_of(" ")) && style_is_default(style) &&
		    !span.link.len)
			continue;
		json_array_append_new(cells,
		                      json_pack("[ioiiiiio]", row->x - span.cols,
		                                string_of(span.text), span.cols, style->foreground,
		                                style->background, style->underline_colour,
		                                style->attributes, string_of(span.link)));
	}
	return cells;
}

static json_t *modes_of(const struct vt *vt)
{
	const struct state *s = &vt->s;
	const uint8_t *charsets = s->cursor.charsets;
	json_t *private = json_array();

	for (const struct mode_row *row = private_modes; row->number; row++)
		if (s->modes & row->bit)
			json_array_append_new(private, json_integer(row->number));
	return json_pack("{sb sb sb sb so s[iiii] si si si si s[iiii] sb}", "alternate",
	                 s->alternate, "insert", s->modes & MODE_INSERT, "newline",
	                 s->modes & MODE_NEWLINE, "origin", s->cursor.origin, "private", private,
	                 "margins", s->top, s->bottom, s->left, s->right, "cursor_shape",
	                 s->cursor_shape, "kitty_flags", keyboard_flags(vt), "kitty_depth",
	                 s->keyboards[s->alternate].depth, "modify_other_keys",
	                 s->modify_other_keys, "charsets", charsets[0], charsets[1], charsets[2],
	                 charsets[3], "styled", !style_is_default(&s->cursor.pen));
}

static void dump(struct rig *rig)
{
	struct bytes image = rig_image(rig);
	struct screen_head head;
	struct row_reader row;
	AUTO(buf_free) struct buf paint = { 0 };
	json_t *cells = json_array(), *wrapped = json_array();

	RIG_CHECK(screen_head_read(image, &head) == 0);
	for (struct bytes rows = screen_visible_rows(image, &head); row_open(&rows, &row);) {
		json_array_append_new(wrapped, json_boolean(row.wrapped));
		json_array_append_new(cells, cells_of(&row));
	}
	vt_paint(rig->vt, buf_bytes(&rig->history), &paint);
	json_t *screen = lines_of(rig_render(rig, (struct render_options){ .viewport = true }));
	json_t *history = lines_of(rig_render(rig, (struct render_options){ .history = true }));
	json_t *state = json_pack(
	        "{si si so so s[ii] so so so so so so so}", "cols", head.cols, "rows", head.rows,
	        "screen", screen, "history", history, "cursor", head.cursor_x, head.cursor_y,
	        "modes", modes_of(rig->vt), "title",
	        string_of(screen_metadata_text(image, &head, SCREEN_TITLE)), "wrapped", wrapped,
	        "cells", cells, "replies", string_of(buf_bytes(&rig->replies)), "paint",
	        string_of(buf_bytes(&paint)), "visible", hex_of(buf_bytes(&rig->visible)));

	RIG_CHECK(json_dumpf(state, stdout, JSON_COMPACT) == 0);
	putchar('\n');
	json_decref(state);
}

static void feed_until(struct rig *rig, size_t offset)
{
	uint8_t chunk[4095];

	while (rig->stream.len < offset && !feof(stdin) && !ferror(stdin)) {
		size_t len = fread(chunk, 1, MIN(sizeof chunk, offset - rig->stream.len), stdin);

		rig_feed(rig, (struct bytes){ chunk, len });
	}
}

static unsigned size_of(const char *text, unsigned least, unsigned most)
{
	unsigned long size = strtoul(text, NULL, 10);

	if (size < least || size > most) {
		fprintf(stderr, "vt_drive: %s is not from %u to %u\n", text, least, most);
		exit(2);
	}
	return (unsigned)size;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fputs("usage: vt_drive COLS ROWS [OFFSET | OFFSET:COLSxROWS]... <stream\n", stderr);
		return 2;
	}
	AUTO(rig_freep)
	struct rig *rig = rig_new(size_of(argv[1], SCREEN_COLS_MIN, SCREEN_COLS_MAX),
	                          size_of(argv[2], SCREEN_ROWS_MIN, SCREEN_ROWS_MAX));

	for (int i = 3; i < argc; i++) {
		const char *cols = strchr(argv[i], ':'), *rows = strchr(argv[i], 'x');

		feed_until(rig, strtoull(argv[i], NULL, 10));
		if (cols && rows)
			vt_resize(rig->vt, size_of(cols + 1, SCREEN_COLS_MIN, SCREEN_COLS_MAX),
			          size_of(rows + 1, SCREEN_ROWS_MIN, SCREEN_ROWS_MAX));
		else
			dump(rig);
	}
	feed_until(rig, SIZE_MAX);
	dump(rig);
	return ferror(stdin) || fflush(stdout);
}
