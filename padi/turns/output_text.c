#include "padi/turns/output_text.h"

#include "padi/base/text.h"
#include "padi/log/output.h"
#include "proto/lib/utf8.h"
#include "proto/screen/strip.h"

enum { REPLY_MAX = MIB, ECHO_MAX = 4 * KIB };

/* Returns whether the output in [from, to) was all there. */
static bool read_stripped(const struct log_source *source, uint64_t from, uint64_t to,
                          struct buf *out)
{
	enum strip_state state = STRIP_TEXT;
	bool is_whole = true;

	while (from < to) {
		AUTO(output_piece_free) struct output_piece piece = { 0 };

		if (output_read(source, from, to - from, &piece) < 0 || piece.offset >= to ||
		    piece.offset + piece.data.len <= from)
			return false;
		is_whole &= piece.offset == from;
		piece.data.len = MIN(piece.data.len, to - piece.offset);
		strip_escapes(&state, buf_bytes(&piece.data), out);
		from = piece.offset + piece.data.len;
	}
	return is_whole;
}

/* Text after a carriage return replaces its line, as a progress bar does. Blank lines at both ends
 * are dropped. The caller frees. */
static char *to_lines(struct bytes text)
{
	AUTO(buf_free) struct buf lines = { 0 };
	struct buf repaired = { 0 };

	while (text.len) {
		struct bytes line = bytes_take_line(&text);

		while (line.len && strchr("\r\n ", line.ptr[line.len - 1]))
			line.len--;
		const uint8_t *last_return = memrchr(line.ptr, '\r', line.len);

		if (last_return)
			line = bytes_skip(line, (size_t)(last_return + 1 - line.ptr));
		if (lines.len)
			buf_byte(&lines, '\n');
		buf_add(&lines, line.ptr, line.len);
	}
	while (lines.len && lines.ptr[lines.len - 1] == '\n')
		lines.len--;
	utf8_repair(&repaired, buf_bytes(&lines));
	return buf_str(&repaired);
}

void output_text_fill(struct log_source *source, bool needs_prompt, struct turn *turn)
{
	AUTO(buf_free) struct buf reply = { 0 }, echo = { 0 };
	uint64_t start = (uint64_t)turn->start_offset, end = (uint64_t)turn->end_offset;
	uint64_t from = MAX(start, end - MIN(end, REPLY_MAX));
	struct error ignored;

	log_source_load(source, &ignored);
	turn->is_cut = !read_stripped(source, from, end, &reply) || from > start;
	free(turn->reply);
	turn->reply = to_lines(buf_bytes(&reply));
	if (!needs_prompt)
		return;
	read_stripped(source, start - MIN(start, ECHO_MAX), start, &echo);
	const char *last_break = strrchr(buf_str(&echo), '\n');
	AUTO(freep) char *line = to_lines(bytes_of(last_break ? last_break : buf_str(&echo)));

	text_set(&turn->prompt, *line ? line : NULL);
}
