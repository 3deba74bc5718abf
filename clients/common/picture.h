/* picture.h: a terminal's screen as a PNG. padi gives the cells, and kolu-screenshot, which stands
 * beside this program, draws them. Any thread may call these, on a link of its own. */
#pragma once
#include "clients/common/link.h"
#include "proto/lib/id.h"

struct picture {
	char id[ID_SIZE];
	int64_t cols, rows;
	struct buf png;
};
void picture_free(struct picture *p);

/* lines 0 is the visible screen, and theme_name NULL the terminal's own. *out starts empty. Besides
 * the failures of link_call, there are the kinds "unknown-theme", "not-installed" and "not-drawn".
 */
int picture_take_themed(struct link *padi, const char *id, int64_t lines, const char *theme_name,
                        struct picture *out, struct error *err);
