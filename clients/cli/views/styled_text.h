/* styled_text.h: one logical line with its styles, for the pager. */
#pragma once
#include "clients/cli/text_line.h"

/* Zero-initialised is empty. */
struct styled_text {
	struct buf text; /* printable UTF-8 */
	struct style_run {
		size_t start;
		struct style style;
	} * runs;
	size_t run_count;
};

void styled_text_free(struct styled_text *t);
/* Tabs become spaces, as do other control characters. */
void styled_text_add(struct styled_text *t, struct style style, struct bytes text);
/* For text with the SGR sequences that padi writes. */
void styled_text_add_ansi(struct styled_text *t, struct bytes ansi);

/* Where needle next occurs from that offset on, or SIZE_MAX. Letter case counts only if it has a
 * capital. */
size_t styled_text_find(struct styled_text *t, size_t from, const char *needle);
bool needle_has_capital(const char *needle);
/* Draw the bytes [from, to), with each occurrence of needle marked. */
void styled_text_draw(struct styled_text *t, size_t from, size_t to, const char *needle,
                      struct text_line *line);
