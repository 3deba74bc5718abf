/* text_field.h: a line of text that the user edits, with the usual keys of a shell. It can hold the
 * newlines of a paste. */
#pragma once
#include "clients/cli/views/frame.h"
#include "proto/keys/chord.h"

enum { TEXT_FIELD_MAX = MIB };

/* Zero-initialised is empty. */
struct text_field {
	struct buf text;
	size_t cursor;
	struct buf paste; /* so far, with its markers */
	bool has_refused; /* a paste that was too large; the owner clears this */
};

void text_field_free(struct text_field *t);
void text_field_set(struct text_field *t, const char *text);
void text_field_insert(struct text_field *t, struct bytes text);
/* Returns false for a token that means nothing to a field, such as Enter. */
bool text_field_take(struct text_field *t, struct key_token token);
/* Draw it in the rest of a row, scrolled to its cursor. */
void text_field_draw(const struct text_field *t, struct frame *f, unsigned y, bool has_focus);
