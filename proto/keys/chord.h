/* chord.h: a key with its modifiers, whichever keyboard protocol carried it, and its name. */
#pragma once
#include "proto/keys/tokenizer.h"
#include "proto/lib/buf.h"

enum { CHORD_SHIFT = 1, CHORD_ALT = 2, CHORD_CONTROL = 4 };

/* A key's code is its character, or one of these. */
enum key_code {
	KEY_TAB = '\t',
	KEY_ENTER = '\r',
	KEY_ESCAPE = 0x1b,
	KEY_BACKSPACE = 0x7f,
	KEY_UP = 0x110000,
	KEY_DOWN,
	KEY_RIGHT,
	KEY_LEFT,
	KEY_HOME,
	KEY_END,
	KEY_INSERT,
	KEY_DELETE,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_SHIFT_TAB,
	KEY_F1,
	KEY_F12 = KEY_F1 + 11,
};

/* Shift is part of the character, if the key has one. Zero-initialised is no key. */
struct chord {
	uint32_t code;
	unsigned modifiers;
};

static inline bool chord_equal(struct chord a, struct chord b)
{
	return a.code == b.code && a.modifiers == b.modifiers;
}

/* One number for a switch statement. */
#define CONTROL(letter) ((letter) | CHORD_CONTROL << 24)
static inline uint32_t chord_number(struct chord key)
{
	return key.code | key.modifiers << 24;
}

/* The key of a TOKEN_KEY or a TOKEN_RELEASE; no key if it is not recognised. */
struct chord chord_of_token(struct key_token token);
/* Whether the token says that a key is being held down. */
bool chord_is_repeat(struct key_token token);

/* Enter, F5, C-c, Ctrl+C, ^C, M-x, Alt+x and so on. A lone character is not a name. */
bool chord_parse(const char *name, struct chord *out);
/* The known name that is nearest to a mistyped one; NULL if none is near. */
const char *chord_suggest(const char *name);
/* Append a name for people, such as Ctrl+\. */
void chord_format(struct chord key, struct buf *out);

#define CHORD_CONTROL_KEYS "a key such as Ctrl+B, Alt+k or F12, one character, or none"
/* A key that can be told from the others in every protocol. "none" gives no key. */
bool chord_parse_control_key(const char *name, struct chord *out);
