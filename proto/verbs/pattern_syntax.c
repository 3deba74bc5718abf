#include "proto/verbs/pattern_syntax.h"

#include <ctype.h>

static bool has(struct bytes source, const char *text)
{
	return memmem(source.ptr, source.len, text, strlen(text));
}

/* The byte at that index, or a space past the end. */
static int byte_at(struct bytes source, size_t i)
{
	return i < source.len ? source.ptr[i] : ' ';
}

static bool is_one_of(int c, const char *set)
{
	return c && strchr(set, c);
}

/* The index after the character, the escape or the \Q...\E that starts at i. */
static size_t skip_item(struct bytes source, size_t i)
{
	if (source.ptr[i] != '\\')
		return i + 1;
	if (byte_at(source, i + 1) != 'Q')
		return i + 2 + (byte_at(source, i + 1) == 'c');
	const uint8_t *end = memmem(source.ptr + i, source.len - i, "\\E", 2);

	return end ? (size_t)(end - source.ptr) + 2 : source.len;
}

/* True only for literal text, plain classes and groups, repeats and anchors. */
static bool keeps_to_a_line(struct bytes source)
{
	if (has(source, "\\b-")) /* [\b-x] is a range from backspace, which includes newline */
		return false;
	for (size_t i = 0; i < source.len; i++) {
		int c = source.ptr[i], next = byte_at(source, i + 1);
		bool plain_group = next == '?' && byte_at(source, i + 2) == ':';

		if (c < ' ' || next < ' ' || (c == '[' && is_one_of(next, "^:")) ||
		    (c == '(' && is_one_of(next, "?*") && !plain_group) ||
		    (c == '\\' && isalnum(next) && !is_one_of(next, "dwbBS")))
			return false;
		i += c == '\\';
	}
	return true;
}

/* Whether what follows "(?" is only a group's name, a lookbehind that must match, or flags that
 * leave the syntax as it is. */
static bool is_plain_group(struct bytes source, size_t i)
{
	if (byte_at(source, i) == 'P' && byte_at(source, i + 1) == '<')
		return true;
	if (byte_at(source, i) == '<')
		return !is_one_of(byte_at(source, i + 1), "!*");
	while (is_one_of(byte_at(source, i), "imnsJU^-"))
		i++;
	return is_one_of(byte_at(source, i), ":)|'");
}

struct pattern_traits pattern_traits(struct bytes source)
{
	struct pattern_traits t = {
		.crosses_lines = !keeps_to_a_line(source),
		.tests_end = has(source, "[[:<:]]") || has(source, "[[:>:]]"),
		.has_atomic = has(source, "(?>") || has(source, "(*atomic"),
		.skips_starts = has(source, "(*SKIP") || has(source, "(*COMMIT"),
	};
	bool is_unusual = false;

	for (size_t i = 0; i < source.len; i = skip_item(source, i)) {
		int c = source.ptr[i], next = byte_at(source, i + 1),
		    third = byte_at(source, i + 2);

		if (c == '\\') {
			t.tests_end |= is_one_of(next, "bBzZRX");
			t.has_origin |= next == 'G';
			t.refers_back |= is_one_of(next, "123456789gk");
		} else if (c == '[' || c == '^') {
			t.has_caret |= c == '^';
			i += c == '[' && next == '^';
		} else if (c == '$' || (c == '(' && next == '?' && third == '<' &&
		                        byte_at(source, i + 3) == '!')) {
			t.tests_end = true;
		} else if (c == '(' && next == '?' && is_one_of(third, "=!")) {
			t.tests_end = t.looks_ahead = true;
		} else if ((is_one_of(c, "*+?}") && next == '+') ||
		           (c == '(' && next == '?' && third == '>')) {
			t.tests_end = t.needs_greed = true;
		} else if (c == '(') {
			is_unusual |=
			        next == '*' || (next == '?' && !is_plain_group(source, i + 2));
		}
	}
	/* A lookahead keeps the first captures that it finds. */
	t.needs_greed |= is_unusual || (t.looks_ahead && t.refers_back);
	t.tests_end |= is_unusual;
	t.looks_ahead |= is_unusual;
	return t;
}

void pattern_replace_origin(struct buf *source)
{
	struct bytes text = buf_bytes(source);

	for (size_t i = 0; i < text.len; i = skip_item(text, i))
		if (text.ptr[i] == '\\' && byte_at(text, i + 1) == 'G')
			source->ptr[i + 1] = 'A';
}
