#include "clients/mcp/line_reader.h"

enum { ID_MAX = KIB };

void line_reader_reset(struct line_reader *l)
{
	buf_free(&l->text);
	buf_free(&l->id);
	*l = (struct line_reader){ 0 };
}

/* Returns whether the byte is punctuation of the outermost object. */
static bool scan_structure(struct id_scan *s, uint8_t byte)
{
	if (s->in_string) {
		s->in_string = s->escaped || byte != '"';
		s->escaped = !s->escaped && byte == '\\';
		return false;
	}
	switch (byte) {
	case '"':
		s->in_string = true;
		return false;
	case '{':
	case '[':
		s->values++;
		s->depth++;
		return false;
	case '}':
	case ']':
		return s->depth && --s->depth == 0;
	case ',':
		s->values++;
		return s->depth == 1;
	default:
		return byte == ':' && s->depth == 1;
	}
}

static void scan_byte(struct line_reader *l, uint8_t byte)
{
	struct id_scan *s = &l->scan;

	if (scan_structure(s, byte)) {
		s->in_id = byte == ':' && !memcmp(s->recent, "\"id\"", sizeof s->recent);
		if (s->in_id)
			l->id.len = 0;
	} else if (s->in_id && l->id.len < ID_MAX) {
		buf_byte(&l->id, byte);
	}
	if (byte > ' ') {
		memmove(s->recent, s->recent + 1, sizeof s->recent - 1);
		s->recent[sizeof s->recent - 1] = (char)byte;
	}
}

bool line_reader_feed(struct line_reader *l, struct bytes *in)
{
	const uint8_t *newline = memchr(in->ptr, '\n', in->len);
	size_t len = newline ? (size_t)(newline - in->ptr) : in->len;

	for (size_t i = 0; i < len; i++)
		scan_byte(l, in->ptr[i]);
	l->too_large |= l->text.len + len > LINE_BYTES_MAX || l->scan.values > LINE_VALUES_MAX;
	if (l->too_large)
		buf_free(&l->text);
	else
		buf_add(&l->text, in->ptr, len);
	*in = bytes_skip(*in, len + !!newline);
	return newline;
}
