#include "padi/base/text.h"

#include "proto/lib/utf8.h"

bool text_set(char **field, const char *text)
{
	if (streq_ptr(*field, text))
		return false;
	char *copy = xstrdup(text);

	free(*field);
	*field = copy;
	return true;
}

void text_set_line(char *out, size_t size, struct bytes text)
{
	AUTO(buf_free) struct buf line = { 0 };

	text.len = MIN(text.len, size + UTF8_MAX);
	utf8_printable(&line, text);
	const char *from = buf_str(&line);
	from += strspn(from, " ");
	size_t len = MIN(strlen(from), size - 1);
	while (len && ((from[len] & 0xc0) == 0x80 || from[len - 1] == ' '))
		len--;
	memcpy(out, from, len);
	out[len] = 0;
}

void text_set_question(char *out, size_t size, struct bytes text)
{
	static const char CUT[] = " […] ";
	AUTO(buf_free) struct buf line = { 0 }, shorter = { 0 };

	while (text.len && text.ptr[text.len - 1] == '\n')
		text.len--;
	for (const uint8_t *end; text.len && (end = memchr(text.ptr, '\n', text.len));) {
		utf8_printable(&line, (struct bytes){ text.ptr, (size_t)(end - text.ptr) });
		buf_puts(&line, " ⏎ ");
		text = bytes_skip(text, (size_t)(end - text.ptr) + 1);
	}
	utf8_printable(&line, text);
	if (line.len >= size) {
		buf_add(&shorter, line.ptr, utf8_whole_length(buf_bytes(&line), size / 2));
		buf_puts(&shorter, CUT);
		buf_keep_tail(&line, size - 1 - shorter.len);
	}
	buf_add(&shorter, line.ptr, line.len);
	text_set_line(out, size, buf_bytes(&shorter));
}

const char *text_after(const char *text, const char *prefix)
{
	return text && starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

bool text_has_any(const char *text, const char *list)
{
	AUTO(freep) char *words = xstrdup(list);

	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		if (strcasestr(text, word))
			return true;
	return false;
}

const char *path_below(const char *path, const char *directory)
{
	size_t len = streq(directory, "/") ? 0 : strlen(directory);

	if (strncmp(path, directory, len) != 0 || (path[len] && path[len] != '/'))
		return NULL;
	return path + len + (path[len] == '/');
}

bool buf_keep_tail(struct buf *text, size_t max)
{
	if (text->len <= max)
		return false;
	size_t from = text->len - max;

	for (int i = 0; i < 3 && from < text->len && (text->ptr[from] & 0xc0) == 0x80; i++)
		from++;
	buf_drop(text, from);
	return true;
}
