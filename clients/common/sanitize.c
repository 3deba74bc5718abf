#include "clients/common/sanitize.h"

#include "proto/lib/utf8.h"

/* A longer sequence in a program's output is dropped, whether it comes in one piece or several. */
enum { HELD_MAX = 256 };

/* The length of the control sequence at the start of text, if it has only numbers and one of those
 * final letters; else 0. */
static size_t sequence_length(struct bytes text, const char *finals)
{
	size_t at = 2;

	if (!bytes_start_with(text, "\33["))
		return 0;
	while (at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= ';')
		at++;
	return at < text.len && text.ptr[at] && strchr(finals, text.ptr[at]) ? at + 1 : 0;
}

/* The length of the permitted control character or sequence at the start of text, or 0. */
static size_t allowed_length(struct bytes text)
{
	if (*text.ptr == '\n' || *text.ptr == '\t' || bytes_start_with(text, "\r\n"))
		return 1;
	return sequence_length(text, "m");
}

void sanitize_add(struct buf *out, struct bytes text)
{
	while (text.len) {
		size_t len = 0;

		while (len < text.len && text.ptr[len] >= ' ')
			len++;
		if (len)
			utf8_printable(out, (struct bytes){ text.ptr, len });
		else if ((len = allowed_length(text)))
			buf_add(out, text.ptr, len);
		else
			buf_byte(out, ' ');
		text = bytes_skip(text, MAX(len, 1));
	}
}

/* The length of the control character or sequence at the start of text, or of the rest of the one
 * that *state is in. *state is then STRIP_TEXT, unless it goes on past the end. */
static size_t control_length(struct bytes text, enum strip_state *state)
{
	AUTO(buf_free) struct buf unused = { 0 };
	size_t len = 0;

	do
		strip_escapes(state, (struct bytes){ text.ptr + len++, 1 }, &unused);
	while (len < text.len && *state != STRIP_TEXT);
	return len;
}

/* C, D and G move the cursor along its line, and K erases in it. */
static void add_control(struct output_sanitizer *s, struct bytes control, struct buf *out)
{
	bool is_kept = control.len == 1
	                       ? *control.ptr && strchr("\r\n\t\b", *control.ptr)
	                       : control.len <= HELD_MAX && sequence_length(control, "mCDGK");

	if (!is_kept)
		return;
	buf_add(out, control.ptr, control.len);
	s->has_colours |= control.ptr[control.len - 1] == 'm';
}

void sanitize_add_output(struct output_sanitizer *s, struct buf *out, struct bytes output)
{
	buf_add(&s->held, output.ptr, output.len);
	output = buf_bytes(&s->held);
	if (s->skipping && output.len)
		output = bytes_skip(output, control_length(output, &s->skipping));
	for (size_t len; output.len; output = bytes_skip(output, len)) {
		for (len = 0; len < output.len && output.ptr[len] >= ' ';)
			len++;
		if (len) {
			len -= len == output.len ? utf8_unfinished_length(output) : 0;
			if (!len)
				break;
			utf8_printable(out, (struct bytes){ output.ptr, len });
			continue;
		}
		enum strip_state state = STRIP_TEXT;

		len = control_length(output, &state);
		if (state != STRIP_TEXT && len <= HELD_MAX)
			break;
		s->skipping = state;
		add_control(s, (struct bytes){ output.ptr, len }, out);
	}
	buf_drop(&s->held, s->held.len - output.len);
}

void sanitize_end_output(struct output_sanitizer *s, struct buf *out)
{
	if (s->held.len && *s->held.ptr >= ' ')
		utf8_printable(out, buf_bytes(&s->held));
	if (s->has_colours)
		buf_puts(out, "\33[m");
	buf_free(&s->held);
	*s = (struct output_sanitizer){ 0 };
}
