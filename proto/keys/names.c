#include "proto/keys/names.h"

#include <ctype.h>
#include <strings.h>

#include "proto/lib/utf8.h"

enum { SHIFT = 1, ALT = 2, CONTROL = 4 };
enum { KITTY_DISAMBIGUATE = 1, KITTY_ALL_KEYS = 8 };

/* Keys that are a sequence in every mode. */
static const struct function_key {
	const char *name;
	const char *normal, *application, *kitty; /* the last two where they differ */
} FUNCTION_KEYS[] = {
	{ "Up", "[A", "OA", NULL },           { "Down", "[B", "OB", NULL },
	{ "Right", "[C", "OC", NULL },        { "Left", "[D", "OD", NULL },
	{ "Home", "[H", "OH", NULL },         { "End", "[F", "OF", NULL },
	{ "Insert", "[2~", NULL, NULL },      { "Delete", "[3~", NULL, NULL },
	{ "PageUp", "[5~", NULL, NULL },      { "PageDown", "[6~", NULL, NULL },
	{ "F1", "OP", NULL, "[P" },           { "F2", "OQ", NULL, "[Q" },
	{ "F3", "OR", NULL, "[13~" },         { "F4", "OS", NULL, "[S" },
	{ "F5", "[15~", NULL, NULL },         { "F6", "[17~", NULL, NULL },
	{ "F7", "[18~", NULL, NULL },         { "F8", "[19~", NULL, NULL },
	{ "F9", "[20~", NULL, NULL },         { "F10", "[21~", NULL, NULL },
	{ "F11", "[23~", NULL, NULL },        { "F12", "[24~", NULL, NULL },
	{ "Shift-Tab", "[Z", NULL, "[9;2u" },
};

/* Keys that are a character and modifiers. */
struct chord {
	uint32_t code;
	unsigned modifiers;
};

static const struct {
	const char *name;
	struct chord chord;
} CHARACTER_KEYS[] = {
	{ "Enter", { '\r', 0 } },     { "Return", { '\r', 0 } },
	{ "Tab", { '\t', 0 } },       { "Escape", { 0x1b, 0 } },
	{ "Esc", { 0x1b, 0 } },       { "Space", { ' ', 0 } },
	{ "Backspace", { 0x7f, 0 } }, { "Shift-Enter", { '\r', SHIFT } },
};

static bool read_chord(const char *name, struct chord *out)
{
	for (size_t i = 0; i < COUNT(CHARACTER_KEYS); i++) {
		if (!strcasecmp(name, CHARACTER_KEYS[i].name)) {
			*out = CHARACTER_KEYS[i].chord;
			return true;
		}
	}
	bool control = !strncasecmp(name, "C-", 2);
	if (!control && strncasecmp(name, "M-", 2) != 0)
		return false;

	struct bytes rest = bytes_of(strcasecmp(name + 2, "Space") ? name + 2 : " ");
	uint32_t code = 0;
	if (utf8_decode(rest, &code) != rest.len || code < ' ' || code == 0x7f)
		return false;
	if (control && (code > 0x7f || !(isalpha((int)code) || strchr(" @[\\]^_", (int)code))))
		return false;
	*out = control ? (struct chord){ (uint32_t)tolower((int)code), CONTROL }
	               : (struct chord){ code, ALT };
	return true;
}

static void encode_kitty(struct chord key, struct buf *out)
{
	if (key.code >= 'A' && key.code <= 'Z')
		key = (struct chord){ key.code + ('a' - 'A'), key.modifiers | SHIFT };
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
	} else if (key.modifiers == SHIFT) {
		/* The old encoding has no Shift-Enter, and a bare Enter would submit. */
		buf_puts(out, modes.modify_other_keys ? "\33[27;2;13~" : "\33[13;2u");
	} else if (key.modifiers == CONTROL) {
		buf_byte(out, key.code & 0x1f);
	} else {
		if (key.modifiers == ALT)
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

int key_encode(const char *name, struct key_modes modes, struct buf *out, struct error *err)
{
	struct chord chord;

	for (size_t i = 0; i < COUNT(FUNCTION_KEYS); i++) {
		if (!strcasecmp(name, FUNCTION_KEYS[i].name)) {
			buf_printf(out, "\33%s", function_sequence(&FUNCTION_KEYS[i], modes));
			return 0;
		}
	}
	if (!read_chord(name, &chord))
		return FAIL(err, ERR_KEY_REFUSED,
		            "unknown key '%.64s'. Keys are Enter, Tab, Escape, Space, Backspace, "
		            "Up, Down, Left, Right, Home, End, PageUp, PageDown, Insert, Delete, "
		            "F1 to F12, Shift-Tab, Shift-Enter, C-x and M-x",
		            name);
	encode_chord(chord, modes, out);
	return 0;
}
