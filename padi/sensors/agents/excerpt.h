/* sensors/agents/excerpt.h: whether a text from an agent's files is on its screen or in its title.
 */
#pragma once
#include "proto/lib/buf.h"

/* Fewer letters than this may be on a screen by chance. */
enum { EXCERPT_TELLING_BYTES = 8 };

/* Append only the letters and digits, which wrapping, borders and Markdown leave as they are. */
void excerpt_letters(struct bytes text, struct buf *out);
/* Whether text has at least so many bytes of letters, and its start or its end is among those of
 * the screen; the rest may have scrolled or been folded. text may be NULL. */
bool excerpt_is_shown(const struct buf *screen_letters, const char *text, size_t least);
/* Whether a conversation's name is one part of a title, whole or cut short by an ellipsis. */
bool excerpt_is_in_title(const char *name, const char *title);
