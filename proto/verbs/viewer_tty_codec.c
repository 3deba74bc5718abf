#include "proto/verbs/viewer_tty_codec.h"

void pack_facts(struct pack *p, const char *key, const struct facts *facts)
{
	pack_map(p, key);
	pack_list(p, "colours");
	for (size_t i = 0; i < FACTS_COLOURS; i++) {
		if (facts->colours[i])
			pack_int(p, NULL, facts->colours[i] & 0xffffff);
		else
			pack_nil(p, NULL);
	}
	pack_end(p);
	if (facts->kitty_keyboard != FACTS_KITTY_UNKNOWN)
		pack_bool(p, "kittyKeyboard", facts->kitty_keyboard == FACTS_KITTY_PRESENT);
	pack_int(p, "cellWidth", facts->cell_width_px);
	pack_int(p, "cellHeight", facts->cell_height_px);
	pack_end(p);
}

struct facts value_facts(value *map, const char *key)
{
	value *v = value_get(map, key), *colours = value_get(v, "colours");
	struct facts facts = {
		.cell_width_px = (uint16_t)value_int(v, "cellWidth", 0),
		.cell_height_px = (uint16_t)value_int(v, "cellHeight", 0),
	};

	for (size_t i = 0; i < FACTS_COLOURS; i++) {
		int64_t rgb = value_int(value_at(colours, i), NULL, -1);

		if (rgb >= 0 && rgb <= 0xffffff)
			facts.colours[i] = FACTS_KNOWN | (uint32_t)rgb;
	}
	if (value_get(v, "kittyKeyboard"))
		facts.kitty_keyboard =
		        value_bool(v, "kittyKeyboard") ? FACTS_KITTY_PRESENT : FACTS_KITTY_ABSENT;
	return facts;
}

void pack_termios(struct pack *p, const char *key, const struct termios *tty)
{
	pack_map(p, key);
	pack_int(p, "iflag", tty->c_iflag);
	pack_int(p, "oflag", tty->c_oflag);
	pack_int(p, "lflag", tty->c_lflag);
	pack_bin(p, "cc", (struct bytes){ tty->c_cc, NCCS });
	pack_end(p);
}

void value_termios(value *map, const char *key, struct termios *tty)
{
	value *v = value_get(map, key);
	struct bytes cc = value_bytes(v, "cc");

	tty->c_iflag = (tcflag_t)value_int(v, "iflag", tty->c_iflag);
	tty->c_oflag = (tcflag_t)value_int(v, "oflag", tty->c_oflag);
	tty->c_lflag = (tcflag_t)value_int(v, "lflag", tty->c_lflag);
	memcpy(tty->c_cc, cc.ptr, MIN(cc.len, NCCS));
}
