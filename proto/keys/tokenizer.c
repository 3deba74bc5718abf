#include "proto/keys/tokenizer.h"

#include "proto/lib/utf8.h"

enum { ESC = 0x1b, SEQUENCE_MAX = 256 };
enum {
	SHIFT = 1,
	CONTROL = 4,
	CAPS_LOCK = 64,
	NUM_LOCK = 128,
	MOUSE_MOTION = 32,
	KITTY_RELEASE = 3
};

static const char PASTE_END[] = "\33[201~";

bool key_token_is_human(struct key_token token)
{
	return token.kind != TOKEN_RELEASE && token.kind != TOKEN_MOTION &&
	       token.kind != TOKEN_FOCUS && token.kind != TOKEN_REPLY;
}

uint32_t key_token_parameter(struct bytes csi, unsigned index, unsigned sub, uint32_t absent)
{
	unsigned group = 0, part = 0;
	uint32_t number = 0;
	bool found = false;

	for (size_t i = 2; i < csi.len; i++) {
		uint8_t c = csi.ptr[i];

		if (c == ';') {
			group++;
			part = 0;
		} else if (c == ':') {
			part++;
		} else if (c >= '0' && c <= '9' && group == index && part == sub) {
			number = MIN(number * 10 + (c - '0'), 0xffffffU);
			found = true;
		}
	}
	return found ? number : absent;
}

static struct key_token token_of(enum key_token_kind kind, struct bytes in, size_t len,
                                 uint32_t character)
{
	return (struct key_token){ kind, { in.ptr, len }, character };
}

static struct key_token paste_piece(struct tokenizer *t, struct bytes in)
{
	size_t len = 0;

	while (len < in.len && t->pasting) {
		uint8_t c = in.ptr[len++];

		t->end_matched =
		        c == (uint8_t)PASTE_END[t->end_matched] ? t->end_matched + 1 : c == ESC;
		if (!PASTE_END[t->end_matched])
			*t = (struct tokenizer){ 0 };
	}
	return token_of(TOKEN_PASTE, in, len, 0);
}

/* The control character, if that is what the key stands for; else 0. */
static uint32_t with_modifiers(uint32_t code, uint32_t modifiers)
{
	return modifiers == CONTROL && code >= 'a' && code <= 'z' ? code & 0x1f : 0;
}

/* CSI code:shifted ; modifiers:event ; text u */
static struct key_token kitty_key(struct bytes csi)
{
	uint32_t code = key_token_parameter(csi, 0, 0, 0);
	uint32_t modifiers = (key_token_parameter(csi, 1, 0, 1) - 1) & ~(CAPS_LOCK | NUM_LOCK);

	if ((code >= 57441 && code <= 57454) || (code >= 57358 && code <= 57360))
		return token_of(TOKEN_MODIFIER, csi, csi.len, 0);
	if (modifiers == SHIFT)
		code = key_token_parameter(csi, 0, 1, code);
	else if (modifiers)
		code = with_modifiers(code, modifiers);
	return token_of(TOKEN_KEY, csi, csi.len, key_token_parameter(csi, 2, 0, code));
}

static struct key_token classify_csi(struct tokenizer *t, struct bytes csi)
{
	uint8_t lead = csi.ptr[2], final = csi.ptr[csi.len - 1];
	uint32_t first = key_token_parameter(csi, 0, 0, 0);

	if (lead == '<')
		return token_of(first & MOUSE_MOTION ? TOKEN_MOTION : TOKEN_CLICK, csi, csi.len, 0);
	if (lead == 'I' || lead == 'O')
		return token_of(TOKEN_FOCUS, csi, csi.len, 0);
	/* CSI 1;2R is both a cursor report and Shift-F3. It is safer to count it as a key. */
	if (lead == '?' || lead == '>' || strchr("nty", final) || (final == 'R' && first > 1))
		return token_of(TOKEN_REPLY, csi, csi.len, 0);
	if (key_token_parameter(csi, 1, 1, 0) == KITTY_RELEASE)
		return token_of(TOKEN_RELEASE, csi, csi.len, 0);
	if (final == 'u')
		return kitty_key(csi);
	if (final == '~' && first == 200) {
		t->pasting = true;
		return token_of(TOKEN_PASTE, csi, csi.len, 0);
	}
	if (final != '~' || first != 27)
		return token_of(TOKEN_KEY, csi, csi.len, 0);
	/* modifyOtherKeys: CSI 27 ; modifiers ; code ~ */
	uint32_t modifiers = key_token_parameter(csi, 1, 0, 1) - 1,
	         code = key_token_parameter(csi, 2, 0, 0);
	return token_of(TOKEN_KEY, csi, csi.len,
	                modifiers <= SHIFT ? code : with_modifiers(code, modifiers));
}

static struct key_token incomplete(struct bytes in)
{
	return in.len < SEQUENCE_MAX ? token_of(TOKEN_PARTIAL, in, in.len, 0)
	                             : token_of(TOKEN_KEY, in, 2, 0);
}

static struct key_token csi_token(struct tokenizer *t, struct bytes in)
{
	if (in.len > 2 && in.ptr[2] == 'M') { /* the oldest mouse encoding: three raw bytes */
		if (in.len < 6)
			return incomplete(in);
		return token_of((in.ptr[3] - ' ') & MOUSE_MOTION ? TOKEN_MOTION : TOKEN_CLICK, in,
		                6, 0);
	}
	for (size_t i = 2; i < MIN(in.len, SEQUENCE_MAX); i++) {
		if (in.ptr[i] < 0x20 || in.ptr[i] > 0x7e)
			return token_of(TOKEN_KEY, in, i, 0);
		if (in.ptr[i] >= 0x40)
			return classify_csi(t, (struct bytes){ in.ptr, i + 1 });
	}
	return incomplete(in);
}

/* OSC, DCS and APC. Each also starts like a key pressed with Alt. */
static struct key_token string_token(struct bytes in)
{
	for (size_t i = 2; i < MIN(in.len, SEQUENCE_MAX); i++) {
		if (in.ptr[i] == '\a')
			return token_of(TOKEN_REPLY, in, i + 1, 0);
		if (in.ptr[i] == ESC && i + 1 == in.len)
			break;
		if (in.ptr[i] == ESC && in.ptr[i + 1] == '\\')
			return token_of(TOKEN_REPLY, in, i + 2, 0);
		if (in.ptr[i] < 0x20)
			return token_of(TOKEN_KEY, in, 2, 0);
	}
	return incomplete(in);
}

struct key_token tokenizer_next(struct tokenizer *t, struct bytes in)
{
	if (t->pasting)
		return paste_piece(t, in);
	if (in.ptr[0] != ESC) {
		uint32_t character = 0;
		size_t len = utf8_decode(in, &character);

		return token_of(TOKEN_KEY, in, MAX(len, 1), character);
	}
	if (in.len == 1)
		return incomplete(in);
	switch (in.ptr[1]) {
	case '[':
		return csi_token(t, in);
	case ']':
	case 'P':
	case '_':
		return string_token(in);
	case 'O':
		return in.len == 2 ? incomplete(in) : token_of(TOKEN_KEY, in, 3, 0);
	case ESC:
		return token_of(TOKEN_KEY, in, 1, ESC);
	default:
		return token_of(TOKEN_KEY, in, 2, 0);
	}
}
