#include "proto/screen/strip.h"

enum { ESC = 0x1b, CAN = 0x18, SUB = 0x1a };

static enum strip_state advance(enum strip_state state, uint8_t c)
{
	if (c == ESC)
		return STRIP_ESCAPE;
	if (c == CAN || c == SUB)
		return STRIP_TEXT;
	switch (state) {
	case STRIP_TEXT:
		return STRIP_TEXT;
	case STRIP_ESCAPE:
		if (c == '[')
			return STRIP_CSI;
		if (c && strchr("]PX^_", c))
			return STRIP_STRING;
		return c < 0x30 ? STRIP_INTERMEDIATE : STRIP_TEXT;
	case STRIP_INTERMEDIATE:
		return c < 0x30 ? STRIP_INTERMEDIATE : STRIP_TEXT;
	case STRIP_CSI:
		return c < 0x40 ? STRIP_CSI : STRIP_TEXT;
	case STRIP_STRING:
		return c == '\a' ? STRIP_TEXT : STRIP_STRING;
	}
	abort();
}

void strip_escapes(enum strip_state *state, struct bytes in, struct buf *out)
{
	uint8_t *start = buf_reserve(out, in.len), *to = start;
	enum strip_state now = *state;

	for (size_t i = 0; i < in.len; i++) {
		uint8_t c = in.ptr[i];

		if (now == STRIP_TEXT && (c >= ' ' || c == '\t' || c == '\r' || c == '\n'))
			*to++ = c;
		else
			now = advance(now, c);
	}
	*state = now;
	out->len += (size_t)(to - start);
}
