/* screen_text.h: a viewport as the text that a definition's patterns are matched against.
 *
 * Each row is a line, without the blanks at its end. The cursor's row keeps those before the
 * cursor. The text ends with the last row that has text or the cursor. */
#pragma once
#include "padi/sensors/agents/viewport.h"
#include "proto/agents/regex.h"

struct screen_text {
	struct regex_subject subject; /* borrows from the rest */
	struct buf text, styles;
	size_t *row_starts;
};

/* *out starts zeroed. */
void screen_text_make(const struct viewport *v, struct screen_text *out);
void screen_text_free(struct screen_text *s);
/* The row that holds an offset. */
int screen_text_row(const struct screen_text *s, size_t offset);
/* Copy the words of a part of the text as one line, without borders. */
void screen_text_copy(struct bytes text, struct regex_span span, char *out, size_t size);
