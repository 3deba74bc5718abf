#include "clients/remote/scripts.h"

#include "proto/lib/embed.h"

EMBED(common_sh, "clients/remote/common.sh");
EMBED(find_sh, "clients/remote/find.sh");
EMBED(unpack_sh, "clients/remote/unpack.sh");
EMBED(launcher_sh, "clients/remote/bundle/launcher.sh");

const char *const script_common = common_sh, *const script_find = find_sh,
                  *const script_unpack = unpack_sh, *const script_launcher = launcher_sh;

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
