/* Any bytes through the small parsers at the edges: a terminal's input, its output as a viewer
 * follows it, and the pager's lines. */
#include "clients/cli/viewer/control_key.h"
#include "clients/cli/viewer/input_filter.h"
#include "clients/cli/viewer/keyboard.h"
#include "clients/cli/views/page_lines.h"
#include "clients/cli/views/text_field.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void type(struct bytes keys, size_t piece, bool has_key)
{
	AUTO(keyboard_free) struct keyboard k = { 0 };
	AUTO(control_key_free)
	struct control_key c = { .key = { has_key ? '\\' : 0, CHORD_CONTROL } };
	AUTO(text_field_free) struct text_field field = { 0 };
	AUTO(buf_free) struct buf typed = { 0 }, passed = { 0 }, filtered = { 0 };
	struct input_filter filter = { .follows_switch = true };

	k.probe = (struct probe){ .unanswered = has_key, .cursors_asked = 1 };
	for (size_t at = 0; at < keys.len; at += piece)
		keyboard_feed(&k, (struct bytes){ keys.ptr + at, MIN(piece, keys.len - at) },
		              &typed);
	keyboard_flush(&k, &typed);
	for (struct bytes rest = buf_bytes(&typed); rest.len;) {
		struct key_token token = control_key_peek(&c, rest, &c.tokenizer);

		control_key_take(&c, token, &passed);
		text_field_take(&field, token);
		rest = bytes_skip(rest, token.text.len);
	}
	for (size_t at = 0; at < passed.len; at += piece)
		input_filter_run(&filter, &(struct modes){ 0 },
		                 (struct bytes){ passed.ptr + at, MIN(piece, passed.len - at) },
		                 &filtered);
	/* With no control key and no probe, every byte is the program's. */
	if (!has_key && !memmem(keys.ptr, keys.len, "997", 3) &&
	    !bytes_equal(buf_bytes(&passed), keys))
		abort();
}

static void page(struct bytes text, unsigned cols)
{
	AUTO(page_lines_clear) struct page_lines lines = { .wraps_at_words = cols % 2 };

	while (text.len)
		styled_text_add_ansi(page_lines_insert(&lines, false, 1), bytes_take_line(&text));
	page_lines_resize(&lines, cols, 5);
	page_lines_show(&lines, (struct page_position){ SIZE_MAX, 0 }, 3);
	for (struct page_position row = lines.top; page_lines_next(&lines, &row);) {
		AUTO(text_line_free) struct text_line line = { .limit = cols };

		styled_text_draw(&lines.items[row.line], row.offset,
		                 page_lines_row_end(&lines, row), "ab", &line);
		if (line.cols > cols)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size };
	AUTO(buf_free) struct buf undo = { 0 };
	struct modes modes = { 0 };

	type(input, 1 + size % 11, false);
	type(input, 1 + size % 11, true);
	page(input, 1 + size % 13);
	modes_track(&modes, input);
	modes_undo(&modes, 80, &undo);
	return 0;
}
