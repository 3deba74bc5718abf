#include "clients/common/sanitize.h"

#include "proto/lib/utf8.h"
#include "proto/screen/strip.h"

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

/* The length of the control character or sequence at the start of text. */
static size_t control_length(struct bytes text)
{
	AUTO(buf_free) struct buf unused = { 0 };
	enum strip_state state = STRIP_TEXT;
	size_t len = 0;

	do
		strip_escapes(&state, (struct bytes){ text.ptr + len++, 1 }, &unused);
	while (len < text.len && state != STRIP_TEXT);
	return len;
}

static bool is_one_of(struct bytes control, const char *const *choices)
{
	while (*choices && !bytes_equal(control, bytes_of(*choices)))
		choices++;
	return *choices;
}

/* A progress display returns to the start of its line and erases it. Erase sequences are not passed
 * on, so the erased text is dropped here, and only its colours are kept. */
void sanitize_add_output(struct buf *out, struct bytes output)
{
	static const char *const RETURNS[] = { "\r", "\33[G", "\33[0G", "\33[1G", NULL };
	static const char *const ERASES[] = { "\33[K", "\33[0K", NULL };
	AUTO(buf_free) struct buf colours = { 0 }; /* since the line began */
	size_t line_at = out->len;
	bool has_colours = false, is_at_start = true;

	for (size_t len; output.len; output = bytes_skip(output, len)) {
		for (len = 0; len < output.len && output.ptr[len] >= ' ';)
			len++;
		if (len) {
			utf8_printable(out, (struct bytes){ output.ptr, len });
			is_at_start = false;
			continue;
		}
		struct bytes control = { output.ptr, len = control_length(output) };

		if (is_one_of(control, RETURNS)) {
			buf_byte(out, '\r');
			is_at_start = true;
		} else if (bytes_equal(control, bytes_of("\33[2K")) ||
		           (is_at_start && is_one_of(control, ERASES))) {
			out->len = line_at;
			buf_add(out, colours.ptr, colours.len);
			line_at = out->len;
			colours.len = 0;
		} else if (*control.ptr == '\n') {
			buf_byte(out, '\n');
			line_at = out->len;
			colours.len = 0;
		} else if (*control.ptr == '\t' || *control.ptr == '\b') {
			buf_byte(out, *control.ptr);
		} else if (allowed_length(control) == len) {
			buf_add(out, control.ptr, len);
			buf_add(&colours, control.ptr, len);
			has_colours = true;
		}
	}
	if (has_colours)
		buf_puts(out, "\33[m");
}
