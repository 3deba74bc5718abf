#include "clients/cli/viewer/input_filter.h"

static const char PASTE_END[] = "\33[201~";

static bool is_wanted(const struct modes *program, enum key_token_kind kind)
{
	if (kind == TOKEN_FOCUS)
		return modes_is_set(program, 1004);
	return (kind != TOKEN_CLICK && kind != TOKEN_MOTION) || modes_is_set(program, 9) ||
	       modes_is_set(program, 1000) || modes_is_set(program, 1002) ||
	       modes_is_set(program, 1003);
}

/* What may be the start of the end marker is kept back. It is known from the tokenizer's count. */
static void add_without_end(struct tokenizer before, struct tokenizer after, struct bytes piece,
                            struct buf *out)
{
	buf_add(out, PASTE_END, before.end_matched);
	buf_add(out, piece.ptr, piece.len);
	out->len -= after.pasting ? after.end_matched : strlen(PASTE_END);
}

void input_filter_run(struct input_filter *f, const struct modes *program, struct bytes in,
                      struct buf *out)
{
	while (in.len) {
		struct tokenizer before = f->tokenizer;
		struct key_token token = tokenizer_next(&f->tokenizer, in);

		in = bytes_skip(in, token.text.len);
		if (token.kind == TOKEN_PASTE && !before.pasting)
			f->strips_paste = !modes_is_set(program, MODE_NUMBER_PASTE);
		if (token.kind != TOKEN_PASTE || !f->strips_paste) {
			if (!f->follows_switch || is_wanted(program, token.kind))
				buf_add(out, token.text.ptr, token.text.len);
		} else if (before.pasting) {
			add_without_end(before, f->tokenizer, token.text, out);
		}
	}
}
