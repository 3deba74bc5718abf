#include "proto/keys/names.h"

#include "proto/keys/chord.h"
#include "proto/lib/utf8.h"

enum { KITTY_DISAMBIGUATE = 1, KITTY_ALL_KEYS = 8 };

/* Keys that are a sequence in every mode, in the order of their codes. */
static const struct function_key {
	const char *normal, *application, *kitty; /* the last two where they differ */
} FUNCTION_KEYS[KEY_F12 - KEY_UP + 1] = {
	{ "[A", "OA", NULL },   { "[B", "OB", NULL },    { "[C", "OC", NULL },
	{ "[D", "OD", NULL },   { "[H", "OH", NULL },    { "[F", "OF", NULL },
	{ "[2~", NULL, NULL },  { "[3~", NULL, NULL },   { "[5~", NULL, NULL },
	{ "[6~", NULL, NULL },  { "[Z", NULL, "[9;2u" }, { "OP", NULL, "[P" },
	{ "OQ", NULL, "[Q" },   { "OR", NULL, "[13~" },  { "OS", NULL, "[S" },
	{ "[15~", NULL, NULL }, { "[17~", NULL, NULL },  { "[18~", NULL, NULL },
	{ "[19~", NULL, NULL }, { "[20~", NULL, NULL },  { "[21~", NULL, NULL },
	{ "[23~", NULL, NULL }, { "[24~", NULL, NULL },
};

static void encode_kitty(struct chord key, struct buf *out)
{
	if (key.code >= 'A' && key.code <= 'Z')
		key = (struct chord){ key.code + ('a' - 'A'), key.modifiers | CHORD_SHIFT };
	if (key.modifiers)
		buf_printf(out, "\33[%u;%uu", key.code, key.modifiers + 1);
	else
		buf_printf(out, "\33[%uu", key.code);
}

static void encode_chord(struct chord key, struct key_modes modes, struct buf *out)
{
	bool ambiguous = key.modifiers || key.code == 0x1b;
	uint8_t utf8[UTF8_MAX];

	if (modes.kitty_flags & KITTY_ALL_KEYS ||
	    (modes.kitty_flags & KITTY_DISAMBIGUATE && ambiguous)) {
		encode_kitty(key, out);
	} else if (key.modifiers == CHORD_SHIFT) {
		/* The old encoding has no Shift-Enter, and a bare Enter would submit. */
		buf_puts(out, modes.modify_other_keys ? "\33[27;2;13~" : "\33[13;2u");
	} else if (key.modifiers == CHORD_CONTROL) {
		buf_byte(out, key.code & 0x1f);
	} else {
		if (key.modifiers == CHORD_ALT)
			buf_byte(out, 0x1b);
		buf_add(out, utf8, utf8_encode(key.code, utf8));
	}
}

static const char *function_sequence(const struct function_key *key, struct key_modes modes)
{
	if (modes.kitty_flags & (KITTY_DISAMBIGUATE | KITTY_ALL_KEYS))
		return key->kitty ? key->kitty : key->normal;
	return modes.application_cursor && key->application ? key->application : key->normal;
}

static int refuse(const char *name, struct error *err)
{
	const char *nearest = chord_suggest(name);
	uint32_t code;

	if (*name && utf8_decode(bytes_of(name), &code) == strlen(name))
		return FAIL(
		        err, ERR_KEY_REFUSED,
		        "unknown key '%s': a character is sent as text. To choose in an agent's "
		        "dialog, use `kolu answer`",
		        name);
	if (nearest)
		return FAIL(err, ERR_KEY_REFUSED, "unknown key '%.64s'; did you mean %s?", name,
		            nearest);
	return FAIL(err, ERR_KEY_REFUSED,
	            "unknown key '%.64s'. Keys are Enter, Tab, Escape, Space, Backspace, "
	            "Up, Down, Left, Right, Home, End, PageUp, PageDown, Insert, Delete, "
	            "F1 to F12, Shift-Tab, Shift-Enter, C-x and M-x",
	            name);
}

int key_encode(const char *name, struct key_modes modes, struct buf *out, struct error *err)
{
	struct chord key;

	if (!chord_parse(name, &key))
		return refuse(name, err);
	if (key.code >= KEY_UP)
		buf_printf(out, "\33%s",
		           function_sequence(&FUNCTION_KEYS[key.code - KEY_UP], modes));
	else
		encode_chord(key, modes, out);
	return 0;
}
