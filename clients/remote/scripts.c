#include "clients/remote/scripts.h"

#define EMBED(symbol, path)                                                                        \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ": .incbin \"" path           \
	        "\"\n.byte 0\n.popsection")

EMBED(script_common, "clients/remote/common.sh");
EMBED(script_find, "clients/remote/find.sh");
EMBED(script_unpack, "clients/remote/unpack.sh");
EMBED(script_launcher, "clients/remote/bundle/launcher.sh");

void script_add_word(struct buf *out, const char *word)
{
	buf_puts(out, " '");
	for (; *word; word++) {
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_byte(out, (uint8_t)*word);
	}
	buf_byte(out, '\'');
}
