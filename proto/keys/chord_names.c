/* The names of keys. */
#include <ctype.h>
#include <strings.h>

#include "proto/keys/chord.h"
#include "proto/lib/spelling.h"
#include "proto/lib/utf8.h"

static const struct {
	const char *name;
	struct chord chord;
} NAMES[] = {
	{ "Enter", { KEY_ENTER, 0 } },
	{ "Return", { KEY_ENTER, 0 } },
	{ "Tab", { KEY_TAB, 0 } },
	{ "Escape", { KEY_ESCAPE, 0 } },
	{ "Esc", { KEY_ESCAPE, 0 } },
	{ "Space", { ' ', 0 } },
	{ "Backspace", { KEY_BACKSPACE, 0 } },
	{ "Shift-Enter", { KEY_ENTER, CHORD_SHIFT } },
	{ "Shift-Tab", { KEY_SHIFT_TAB, 0 } },
	{ "Up", { KEY_UP, 0 } },
	{ "Down", { KEY_DOWN, 0 } },
	{ "Right", { KEY_RIGHT, 0 } },
	{ "Left", { KEY_LEFT, 0 } },
	{ "Home", { KEY_HOME, 0 } },
	{ "End", { KEY_END, 0 } },
	{ "Insert", { KEY_INSERT, 0 } },
	{ "Delete", { KEY_DELETE, 0 } },
	{ "PageUp", { KEY_PAGE_UP, 0 } },
	{ "PageDown", { KEY_PAGE_DOWN, 0 } },
#define F(n)                                                                                       \
	{                                                                                          \
		"F" #n,                                                                            \
		{                                                                                  \
			KEY_F1 - 1 + (n), 0                                                        \
		}                                                                                  \
	}
	F(1),
	F(2),
	F(3),
	F(4),
	F(5),
	F(6),
	F(7),
	F(8),
	F(9),
	F(10),
	F(11),
	F(12),
#undef F
};

/* What tmux and keyboards call some of them. */
static const char *const OTHER_NAMES[][2] = {
	{ "BSpace", "Backspace" }, { "BTab", "Shift-Tab" },   { "PPage", "PageUp" },
	{ "NPage", "PageDown" },   { "PgUp", "PageUp" },      { "PgDn", "PageDown" },
	{ "DC", "Delete" },        { "Del", "Delete" },       { "IC", "Insert" },
	{ "CR", "Enter" },         { "ArrowUp", "Up" },       { "ArrowDown", "Down" },
	{ "ArrowLeft", "Left" },   { "ArrowRight", "Right" },
};

/* The rest of the name after a modifier and its - or +, or NULL. */
static const char *skip_modifier(const char *name, const char *const *words)
{
	for (; *words; words++) {
		size_t len = strlen(*words);

		if (!strncasecmp(name, *words, len) && (name[len] == '-' || name[len] == '+'))
			return name + len + 1;
	}
	return NULL;
}

/* 0 unless the text is one printable character. */
static uint32_t read_character(const char *text)
{
	struct bytes rest = bytes_of(strcasecmp(text, "Space") ? text : " ");
	uint32_t code = 0;

	return rest.len && utf8_decode(rest, &code) == rest.len && code >= ' ' && code != 0x7f
	               ? code
	               : 0;
}

bool chord_parse(const char *name, struct chord *out)
{
	static const char *const CONTROLS[] = { "C", "Ctrl", "Control", NULL };
	static const char *const ALTS[] = { "M", "Alt", "Meta", NULL };

	for (size_t i = 0; i < COUNT(NAMES); i++) {
		if (!strcasecmp(name, NAMES[i].name)) {
			*out = NAMES[i].chord;
			return true;
		}
	}
	const char *control = *name == '^' ? name + 1 : skip_modifier(name, CONTROLS);
	const char *rest = control ? control : skip_modifier(name, ALTS);
	uint32_t code = rest ? read_character(rest) : 0;

	if (!code ||
	    (control && (code > 0x7f || !(isalpha((int)code) || strchr(" @[\\]^_", (int)code)))))
		return false;
	*out = control ? (struct chord){ (uint32_t)tolower((int)code), CHORD_CONTROL }
	               : (struct chord){ code, CHORD_ALT };
	return true;
}

const char *chord_suggest(const char *name)
{
	struct spelling nearest = spelling_begin(name);

	for (size_t i = 0; i < COUNT(OTHER_NAMES); i++)
		if (!strcasecmp(name, OTHER_NAMES[i][0]))
			return OTHER_NAMES[i][1];
	for (size_t i = 0; i < COUNT(NAMES); i++)
		spelling_consider(&nearest, NAMES[i].name);
	return nearest.best;
}

void chord_format(struct chord key, struct buf *out)
{
	bool is_control = key.modifiers & CHORD_CONTROL;
	uint8_t utf8[UTF8_MAX];

	buf_printf(out, "%s%s", is_control ? "Ctrl+" : "", key.modifiers & CHORD_ALT ? "Alt+" : "");
	for (size_t i = 0; i < COUNT(NAMES); i++) {
		if (NAMES[i].chord.code == key.code) {
			buf_puts(out, NAMES[i].name);
			return;
		}
	}
	buf_add(out, utf8,
	        utf8_encode(is_control ? (uint32_t)toupper((int)key.code) : key.code, utf8));
}

bool chord_parse_control_key(const char *name, struct chord *out)
{
	struct chord key = { read_character(name), 0 };

	if (!strcasecmp(name, "none")) {
		*out = (struct chord){ 0 };
		return true;
	}
	if (!key.code && !chord_parse(name, &key))
		return false;
	if (key.modifiers == CHORD_CONTROL && key.code == '@')
		key.code = ' ';
	/* The old encoding cannot tell these from Enter, Tab, Escape, or the start of a sequence.
	 */
	bool is_usable = key.modifiers == CHORD_CONTROL ? !strchr("mji[", (int)key.code)
	                 : key.modifiers == CHORD_ALT
	                         ? key.code < 0x7f && !strchr("[]OP_", (int)key.code)
	                         : key.code >= KEY_F1 || (key.code > ' ' && key.code < 0x7f);

	if (is_usable)
		*out = key;
	return is_usable;
}
