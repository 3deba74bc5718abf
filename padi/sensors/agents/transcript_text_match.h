/* transcript_text_match.h: whether text from an agent's files is on its screen or in its title. */
#pragma once
#include "proto/lib/buf.h"

/* Fewer bytes than this may match by chance. */
enum { TEXT_MATCH_MIN = 8 };

/* Append only the letters and digits, which wrapping, borders and Markdown do not change. */
void text_match_letters(struct bytes text, struct buf *out);
/* Whether text, which may be NULL, has at least min_bytes of letters, and its start or its end is
 * on the screen. The rest may have scrolled away or been folded. */
bool text_match_screen(const struct buf *screen_letters, const char *text, size_t min_bytes);
/* Whether a conversation's name is one part of a title, whole or cut short by an ellipsis. */
bool text_match_title(const char *name, const char *title);
