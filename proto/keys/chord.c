#include "proto/keys/chord.h"

enum { ESC = 0x1b, LOCKS = 64 | 128, KITTY_REPEAT = 2, KEYPAD_0 = 57399 };

static struct chord of_character(uint32_t c)
{
	if (c >= ' ' || c == KEY_TAB || c == KEY_ENTER || c == KEY_ESCAPE)
		return (struct chord){ c, 0 };
	return (struct chord){ !c ? ' ' : c <= 26 ? c + 'a' - 1 : c + '@', CHORD_CONTROL };
}

/* The key whose sequence ends in that letter. */
static uint32_t of_final(uint8_t final)
{
	static const char FINALS[] = "ABCDHF";
	const char *at = final ? strchr(FINALS, final) : NULL;

	if (at)
		return KEY_UP + (uint32_t)(at - FINALS);
	if (final >= 'P' && final <= 'S')
		return KEY_F1 + final - 'P';
	return final == 'Z' ? KEY_SHIFT_TAB : final == 'M' ? KEY_ENTER : 0;
}

/* The key of CSI number ~. */
static uint32_t of_number(uint32_t number)
{
	static const uint32_t EDITING[] = { 0,       KEY_HOME,    KEY_INSERT,    KEY_DELETE,
		                            KEY_END, KEY_PAGE_UP, KEY_PAGE_DOWN, KEY_HOME,
		                            KEY_END };
	static const uint8_t FUNCTION[] = { 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24 };

	for (uint32_t i = 0; i < COUNT(FUNCTION); i++)
		if (number == FUNCTION[i])
			return KEY_F1 + i;
	return number < COUNT(EDITING) ? EDITING[number] : 0;
}

/* The kitty protocol gives the keypad codes of its own. */
static uint32_t without_keypad(uint32_t code)
{
	static const uint32_t KEYS[] = {
		'0',      '1',         '2',           '3',      '4',      '5',        '6',
		'7',      '8',         '9',           '.',      '/',      '*',        '-',
		'+',      KEY_ENTER,   '=',           ',',      KEY_LEFT, KEY_RIGHT,  KEY_UP,
		KEY_DOWN, KEY_PAGE_UP, KEY_PAGE_DOWN, KEY_HOME, KEY_END,  KEY_INSERT, KEY_DELETE
	};

	return code >= KEYPAD_0 && code - KEYPAD_0 < COUNT(KEYS) ? KEYS[code - KEYPAD_0] : code;
}

static bool is_printable(uint32_t code)
{
	return code > ' ' && code != KEY_BACKSPACE && code < KEY_UP;
}

/* CSI code:shifted:base ; modifiers:event ; text u */
static struct chord of_kitty(struct bytes csi, unsigned modifiers)
{
	uint32_t code = key_token_parameter(csi, 0, 0, 0);

	/* On a layout without Latin letters, a shortcut goes by the key's place. */
	if (code > 0x7f && modifiers & ~CHORD_SHIFT)
		code = key_token_parameter(csi, 0, 2, code);
	code = without_keypad(code);
	if (code == KEY_TAB && modifiers == CHORD_SHIFT)
		return (struct chord){ KEY_SHIFT_TAB, 0 };
	if (modifiers & CHORD_SHIFT && is_printable(code)) {
		/* If the terminal does not report the shifted key, assume a US layout. */
		uint32_t guess = code >= 'a' && code <= 'z' ? code - 'a' + 'A'
		                 : code == '/'              ? '?'
		                                            : 0;

		code = key_token_parameter(csi, 0, 1, guess);
		modifiers &= ~CHORD_SHIFT;
	}
	return (struct chord){ modifiers ? code : key_token_parameter(csi, 2, 0, code), modifiers };
}

static struct chord of_csi(struct bytes csi)
{
	uint8_t final = csi.ptr[csi.len - 1];
	uint32_t first = key_token_parameter(csi, 0, 0, 0);
	unsigned modifiers = (MAX(key_token_parameter(csi, 1, 0, 1), 1) - 1) & 0xff & ~LOCKS;

	if (final == 'u')
		return of_kitty(csi, modifiers);
	if (final != '~' || first != 27)
		return (struct chord){ final == '~' ? of_number(first) : of_final(final),
			               modifiers };
	/* modifyOtherKeys: CSI 27 ; modifiers ; character ~ */
	uint32_t code = key_token_parameter(csi, 2, 0, 0);

	return (struct chord){ code, is_printable(code) ? modifiers & ~CHORD_SHIFT : modifiers };
}

struct chord chord_of_token(struct key_token token)
{
	struct bytes text = token.text;

	if (text.ptr[0] >= 0x80)
		return (struct chord){ token.character, 0 };
	if (text.ptr[0] != ESC || text.len == 1)
		return of_character(text.ptr[0]);
	if (text.len == 2) {
		struct chord key = of_character(text.ptr[1]);

		return (struct chord){ key.code, key.modifiers | CHORD_ALT };
	}
	if (text.ptr[1] == 'O')
		return (struct chord){ of_final(text.ptr[2]), 0 };
	return text.ptr[1] == '[' ? of_csi(text) : (struct chord){ 0 };
}

bool chord_is_repeat(struct key_token token)
{
	return bytes_start_with(token.text, "\33[") &&
	       key_token_parameter(token.text, 1, 1, 0) == KITTY_REPEAT;
}
