#include "clients/cli/views/styled_text.h"

#include "proto/keys/tokenizer.h"
#include "proto/lib/utf8.h"

enum { TAB_COLS = 8, SGR_MAX = 128 };
static const uint32_t ABSENT = UINT32_MAX;

void styled_text_free(struct styled_text *t)
{
	buf_free(&t->text);
	free(t->runs);
	*t = (struct styled_text){ 0 };
}

void styled_text_add(struct styled_text *t, struct style style, struct bytes text)
{
	if (text.len &&
	    !style_equal(&style, t->run_count ? &t->runs[t->run_count - 1].style : &PLAIN)) {
		t->runs = xgrow(t->runs, t->run_count, sizeof *t->runs);
		t->runs[t->run_count++] = (struct style_run){ t->text.len, style };
	}
	for (const uint8_t *tab; (tab = memchr(text.ptr, '\t', text.len));) {
		struct bytes part = { text.ptr, (size_t)(tab - text.ptr) };

		utf8_printable(&t->text, part);
		buf_printf(&t->text, "%*s", (int)(TAB_COLS - t->text.len % TAB_COLS), "");
		text = bytes_skip(text, part.len + 1);
	}
	utf8_printable(&t->text, text);
}

/* 5;n or 2;r;g;b, from parameter *index on. */
static uint32_t read_colour(struct bytes sgr, unsigned *index)
{
	uint32_t kind = key_token_parameter(sgr, ++*index, 0, 0), colour = 0;

	for (int i = kind == 2 ? 3 : 1; i > 0; i--)
		colour = colour << 8 | (key_token_parameter(sgr, ++*index, 0, 0) & 0xff);
	return (kind == 2 ? COLOUR_RGB : COLOUR_INDEXED) | colour;
}

/* The reverse of style_select, less the kinds and colours of underlines. */
static struct style read_style(struct bytes sgr)
{
	static const uint16_t ATTRIBUTES[] = {
		0,           STYLE_BOLD, STYLE_DIM,     STYLE_ITALIC,    1 << STYLE_UNDERLINE_SHIFT,
		STYLE_BLINK, 0,          STYLE_INVERSE, STYLE_INVISIBLE, STYLE_STRIKE
	};
	struct style style = { 0 };
	uint32_t code;

	for (unsigned i = 0; (code = key_token_parameter(sgr, i, 0, ABSENT)) != ABSENT; i++) {
		uint32_t tens = code / 10, digit = code % 10;
		uint32_t *colour = tens == 3 || tens == 9    ? &style.foreground
		                   : tens == 4 || tens == 10 ? &style.background
		                                             : NULL;

		if (code < COUNT(ATTRIBUTES))
			style.attributes |= ATTRIBUTES[code];
		else if (colour && digit < 8)
			*colour = COLOUR_BASIC | (digit + (tens >= 9 ? 8 : 0));
		else if (colour && digit == 8)
			*colour = read_colour(sgr, &i);
	}
	return style;
}

void styled_text_add_ansi(struct styled_text *t, struct bytes ansi)
{
	struct style style = { 0 };

	while (ansi.len) {
		const uint8_t *end = bytes_start_with(ansi, "\33[")
		                             ? memchr(ansi.ptr, 'm', MIN(ansi.len, SGR_MAX))
		                             : NULL;
		const uint8_t *next = end ? end + 1 : memchr(ansi.ptr + 1, '\33', ansi.len - 1);
		struct bytes part = { ansi.ptr, next ? (size_t)(next - ansi.ptr) : ansi.len };

		if (end)
			style = read_style(part);
		else
			styled_text_add(t, style, part);
		ansi = bytes_skip(ansi, part.len);
	}
}

bool needle_has_capital(const char *needle)
{
	return strpbrk(needle, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

size_t styled_text_find(struct styled_text *t, size_t from, const char *needle)
{
	const char *text = buf_str(&t->text);
	const char *found = !*needle                     ? NULL
	                    : needle_has_capital(needle) ? strstr(text + from, needle)
	                                                 : strcasestr(text + from, needle);

	return found ? (size_t)(found - text) : SIZE_MAX;
}

void styled_text_draw(struct styled_text *t, size_t from, size_t to, const char *needle,
                      struct text_line *line)
{
	size_t len = strlen(needle), run = 0;
	size_t match = styled_text_find(t, from - MIN(from, len - !!len), needle);

	while (from < to) {
		while (run < t->run_count && t->runs[run].start <= from)
			run++;
		struct style style = run ? t->runs[run - 1].style : PLAIN;
		bool is_match = from >= match;
		size_t end = MIN(MIN(to, run < t->run_count ? t->runs[run].start : to),
		                 is_match ? match + len : match);

		text_line_add(line, is_match ? INVERSE : style,
		              (struct bytes){ t->text.ptr + from, end - from });
		from = end;
		if (is_match && from == match + len)
			match = styled_text_find(t, from, needle);
	}
}
