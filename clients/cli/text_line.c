#include "clients/cli/text_line.h"

#include <locale.h>
#include <wchar.h>

#include "proto/lib/utf8.h"

/* Loading a locale is slow, and the usual text has no need of one. */
static unsigned width_of(uint32_t code)
{
	static bool is_loaded;

	if (code < 0x300 || wcschr(L"—…✓✗↑↓─│›├└", (wchar_t)code))
		return 1;
	if (!is_loaded)
		setlocale(LC_CTYPE, "C.UTF-8");
	is_loaded = true;
	int width = wcwidth((wchar_t)code);

	return width < 0 ? 1 : (unsigned)width;
}

/* A malformed byte is shown as one character. */
static size_t next_character(struct bytes text, unsigned *width)
{
	uint32_t code = 0;
	size_t len = utf8_decode(text, &code);

	*width = len ? width_of(code) : 1;
	return MAX(len, 1);
}

unsigned text_width(struct bytes text)
{
	unsigned total = 0, width;

	for (; text.len; total += width)
		text = bytes_skip(text, next_character(text, &width));
	return total;
}

size_t text_fit(struct bytes text, unsigned cols)
{
	size_t fitting = 0;

	for (unsigned width; fitting < text.len; cols -= width) {
		size_t len = next_character(bytes_skip(text, fitting), &width);

		if (width > cols)
			break;
		fitting += len;
	}
	return fitting;
}

size_t text_wrap(struct bytes text, unsigned cols, bool at_words)
{
	size_t len = text_fit(text, cols);
	unsigned width;

	if (len == text.len)
		return len;
	const uint8_t *space = at_words ? memrchr(text.ptr, ' ', len + 1) : NULL;

	if (space && space > text.ptr)
		return (size_t)(space + 1 - text.ptr);
	return len ? len : next_character(text, &width);
}

void text_line_free(struct text_line *l)
{
	buf_free(&l->bytes);
}

static bool wants_no_colour(void)
{
	static int answer = -1;

	if (answer < 0) {
		const char *text = getenv("NO_COLOR");

		answer = text && *text;
	}
	return answer;
}

static void select_style(struct text_line *l, struct style style)
{
	if (wants_no_colour())
		style.foreground = style.background = style.underline_colour = 0;
	if (!style_equal(&style, &l->pen))
		style_select(&style, &l->bytes);
	l->pen = style;
}

void text_line_add_cluster(struct text_line *l, struct style style, struct bytes text,
                           unsigned cols)
{
	if (!text.len || l->cols + cols > l->limit)
		return;
	select_style(l, style);
	utf8_printable(&l->bytes, text);
	l->cols += cols;
}

void text_line_add(struct text_line *l, struct style style, struct bytes text)
{
	text.len = text_fit(text, l->limit - MIN(l->cols, l->limit));
	text_line_add_cluster(l, style, text, text_width(text));
}

void text_line_add_cut(struct text_line *l, struct style style, const char *text, unsigned cols)
{
	struct bytes shown = bytes_of(text);

	cols = MIN(cols, l->limit - MIN(l->cols, l->limit));
	bool is_cut = cols && text_fit(shown, cols) < shown.len;

	shown.len = text_fit(shown, cols - is_cut);
	text_line_add(l, style, shown);
	if (is_cut)
		text_line_add(l, style, bytes_of("…"));
}

void text_line_fill(struct text_line *l, struct style style, const char *text, unsigned to_col)
{
	while (l->cols < MIN(to_col, l->limit))
		text_line_add_cluster(l, style, bytes_of(text), 1);
}

void text_line_move(struct text_line *l, unsigned col)
{
	buf_printf(&l->bytes, "\33[%uG", col + 1);
	l->cols = col;
}

struct bytes text_line_finish(struct text_line *l)
{
	select_style(l, PLAIN);
	return buf_bytes(&l->bytes);
}
