#include "clients/common/sanitize.h"

#include "proto/lib/utf8.h"

/* A longer sequence in a program's output is dropped, whether it comes in one piece or several. */
enum { HELD_MAX = 256 };

/* The length of the permitted control character or sequence at the start of text, or 0. */
static size_t allowed_length(struct bytes text)
{
	size_t at = 2;

	if (*text.ptr == '\n' || *text.ptr == '\t' || bytes_start_with(text, "\r\n"))
		return 1;
	if (!bytes_start_with(text, "\33["))
		return 0;
	while (at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= ';')
		at++;
	return bytes_start_with(bytes_skip(text, at), "m") ? at + 1 : 0;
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

static bool is_one_of(struct bytes control, const char *const *choices)
{
	while (*choices && !bytes_equal(control, bytes_of(*choices)))
		choices++;
	return *choices;
}

/* The line that is being written. */
struct open_line {
	size_t at;          /* where it starts in the output buffer */
	struct buf colours; /* since then */
};

/* A progress display returns to the start of its line and erases it. The erased text is dropped
 * here, and only its colours are kept. If an earlier piece has shown some of it, that line is
 * erased too. */
static void erase_line(struct output_sanitizer *s, struct open_line *line, struct buf *out)
{
	out->len = line->at;
	if (s->has_shown_line)
		buf_puts(out, "\r\33[K");
	buf_add(out, line->colours.ptr, line->colours.len);
}

static void add_control(struct output_sanitizer *s, struct open_line *line, struct bytes control,
                        struct buf *out)
{
	static const char *const RETURNS[] = { "\r", "\33[G", "\33[0G", "\33[1G", NULL };
	static const char *const ERASES[] = { "\33[K", "\33[0K", NULL };
	bool erases = bytes_equal(control, bytes_of("\33[2K")) ||
	              (!s->is_past_start && is_one_of(control, ERASES));

	if (is_one_of(control, RETURNS)) {
		buf_byte(out, '\r');
		s->is_past_start = false;
	} else if (erases || *control.ptr == '\n') {
		if (erases)
			erase_line(s, line, out);
		else
			buf_byte(out, '\n');
		line->at = out->len;
		line->colours.len = 0;
		s->has_shown_line = false;
	} else if (*control.ptr == '\t' || *control.ptr == '\b') {
		buf_byte(out, *control.ptr);
		s->is_past_start |= *control.ptr == '\t';
	} else if (control.len <= HELD_MAX && allowed_length(control) == control.len) {
		buf_add(out, control.ptr, control.len);
		buf_add(&line->colours, control.ptr, control.len);
		s->has_colours = true;
	}
}

void sanitize_add_output(struct output_sanitizer *s, struct buf *out, struct bytes output)
{
	struct open_line line = { .at = out->len };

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
			s->is_past_start = true;
			continue;
		}
		enum strip_state state = STRIP_TEXT;

		len = control_length(output, &state);
		if (state != STRIP_TEXT && len <= HELD_MAX)
			break;
		s->skipping = state;
		add_control(s, &line, (struct bytes){ output.ptr, len }, out);
	}
	s->has_shown_line |= out->len > line.at;
	buf_drop(&s->held, s->held.len - output.len);
	buf_free(&line.colours);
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
