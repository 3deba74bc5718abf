#include "clients/cli/views/text_field.h"

#include "proto/lib/utf8.h"

static const char PASTE_END[] = "\33[201~";
enum { MARKER_LEN = sizeof PASTE_END - 1 };

void text_field_free(struct text_field *t)
{
	buf_free(&t->text);
	buf_free(&t->paste);
	*t = (struct text_field){ 0 };
}

void text_field_set(struct text_field *t, const char *text)
{
	t->text.len = 0;
	buf_puts(&t->text, text);
	t->cursor = t->text.len;
}

void text_field_insert(struct text_field *t, struct bytes text)
{
	if (t->text.len + text.len > TEXT_FIELD_MAX) {
		t->has_refused = true;
		return;
	}
	buf_reserve(&t->text, text.len + 1);
	uint8_t *at = t->text.ptr + t->cursor;

	memmove(at + text.len, at, t->text.len - t->cursor);
	memcpy(at, text.ptr, text.len);
	t->text.len += text.len;
	t->cursor += text.len;
}

static void erase(struct text_field *t, size_t from, size_t to)
{
	if (from < to)
		memmove(t->text.ptr + from, t->text.ptr + to, t->text.len - to);
	t->text.len -= to - from;
	t->cursor = from;
}

/* A terminal sends a paste's line ends as CR. */
static void insert_paste(struct text_field *t, struct bytes text)
{
	AUTO(buf_free) struct buf clean = { 0 };

	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = text.ptr[i];

		if (c == '\r' || (c == '\n' && (!i || text.ptr[i - 1] != '\r')))
			buf_byte(&clean, '\n');
		else if (c >= ' ' || c == '\t')
			buf_byte(&clean, c);
	}
	text_field_insert(t, buf_bytes(&clean));
}

static void take_paste(struct text_field *t, struct bytes piece)
{
	struct buf *paste = &t->paste;

	buf_add(paste, piece.ptr, piece.len);
	if (paste->len >= 2 * (size_t)MARKER_LEN &&
	    !memcmp(paste->ptr + paste->len - MARKER_LEN, PASTE_END, MARKER_LEN)) {
		insert_paste(t, (struct bytes){ paste->ptr + MARKER_LEN,
		                                paste->len - 2 * (size_t)MARKER_LEN });
		buf_free(paste);
	} else if (paste->len > 4 * (size_t)TEXT_FIELD_MAX) {
		buf_drop(paste, TEXT_FIELD_MAX); /* what is left is still too large */
	}
}

static size_t before(const struct text_field *t, size_t at)
{
	while (at && (t->text.ptr[--at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t after(const struct text_field *t, size_t at)
{
	while (at < t->text.len && ++at < t->text.len && (t->text.ptr[at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t word_start(const struct text_field *t)
{
	size_t at = t->cursor;

	while (at && t->text.ptr[at - 1] <= ' ')
		at--;
	while (at && t->text.ptr[at - 1] > ' ')
		at--;
	return at;
}

static bool edit(struct text_field *t, struct chord key)
{
	switch (chord_number(key)) {
	case KEY_LEFT:
	case CONTROL('b'):
		t->cursor = before(t, t->cursor);
		return true;
	case KEY_RIGHT:
	case CONTROL('f'):
		t->cursor = after(t, t->cursor);
		return true;
	case KEY_HOME:
	case CONTROL('a'):
		t->cursor = 0;
		return true;
	case KEY_END:
	case CONTROL('e'):
		t->cursor = t->text.len;
		return true;
	case KEY_BACKSPACE:
	case CONTROL('h'):
		erase(t, before(t, t->cursor), t->cursor);
		return true;
	case KEY_DELETE:
	case CONTROL('d'):
		erase(t, t->cursor, after(t, t->cursor));
		return true;
	case CONTROL('w'):
		erase(t, word_start(t), t->cursor);
		return true;
	case CONTROL('u'):
		erase(t, 0, t->cursor);
		return true;
	case CONTROL('k'):
		erase(t, t->cursor, t->text.len);
		return true;
	default:
		return false;
	}
}

bool text_field_take(struct text_field *t, struct key_token token)
{
	if (token.kind == TOKEN_PASTE) {
		take_paste(t, token.text);
		return true;
	}
	if (token.kind != TOKEN_KEY)
		return false;
	struct chord key = chord_of_token(token);
	uint8_t utf8[UTF8_MAX];

	if (token.text.ptr[0] >= 0x80) /* a character may arrive in parts */
		text_field_insert(t, token.text);
	else if (!key.modifiers && key.code >= ' ' && key.code != KEY_BACKSPACE &&
	         key.code < KEY_UP)
		text_field_insert(t, (struct bytes){ utf8, utf8_encode(key.code, utf8) });
	else
		return edit(t, key);
	return true;
}

static void add_text(struct text_line *line, struct bytes text)
{
	while (text.len && line->cols < line->limit) {
		struct bytes part = bytes_take_line(&text);
		bool is_ended = part.ptr[part.len - 1] == '\n';

		part.len -= is_ended;
		text_line_add(line, PLAIN, part);
		if (is_ended)
			text_line_add(line, DIM, bytes_of("↵"));
	}
}

void text_field_draw(const struct text_field *t, struct frame *f, unsigned y, bool has_focus)
{
	struct text_line *line = frame_line(f, y);
	struct bytes text = buf_bytes(&t->text);
	unsigned room = line->limit - line->cols, width = 0;
	size_t first = t->cursor;

	while (first) {
		size_t earlier = before(t, first);

		width += text_width((struct bytes){ text.ptr + earlier, first - earlier });
		if (width + 2 > room)
			break;
		first = earlier;
	}
	if (first)
		text_line_add(line, DIM, bytes_of("…"));
	add_text(line, (struct bytes){ text.ptr + first, t->cursor - first });
	if (has_focus)
		frame_put_cursor(f, y);
	add_text(line, bytes_skip(text, t->cursor));
}
