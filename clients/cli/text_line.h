/* text_line.h: build one row of styled text for a terminal, up to a number of columns. Control
 * characters in the text become spaces, so it may come from anywhere. */
#pragma once
#include "proto/screen/style.h"

/* Set the limit, and zero the rest. */
struct text_line {
	unsigned limit;
	unsigned cols;
	struct buf bytes;
	struct style pen;
};

#define PLAIN ((struct style){ 0 })
#define BOLD ((struct style){ .attributes = STYLE_BOLD })
#define DIM ((struct style){ .attributes = STYLE_DIM })
#define INVERSE ((struct style){ .attributes = STYLE_INVERSE })

enum text_colour { TEXT_RED = 1, TEXT_GREEN, TEXT_YELLOW, TEXT_BLUE, TEXT_MAGENTA, TEXT_CYAN };

static inline struct style text_coloured(struct style style, enum text_colour colour)
{
	style.foreground = COLOUR_BASIC | colour;
	return style;
}

void text_line_free(struct text_line *l);
/* What does not fit is left out. Under $NO_COLOR, so are the style's colours. */
void text_line_add(struct text_line *l, struct style style, struct bytes text);
/* The same in at most that many columns, with an ellipsis if the text is cut. */
void text_line_add_cut(struct text_line *l, struct style style, const char *text, unsigned cols);
/* One grapheme cluster, whose width is known. */
void text_line_add_cluster(struct text_line *l, struct style style, struct bytes text,
                           unsigned cols);
/* Repeat a one-column text up to that column. */
void text_line_fill(struct text_line *l, struct style style, const char *text, unsigned to_col);
/* Go on at that column, whatever the terminal has made of the widths so far. */
void text_line_move(struct text_line *l, unsigned col);
/* The bytes, which end in the default style. */
struct bytes text_line_finish(struct text_line *l);

unsigned text_width(struct bytes text);
/* The length of the longest start of text that fits in that many columns. */
size_t text_fit(struct bytes text, unsigned cols);
/* The same for wrapping, so at least one character. With at_words, it ends after a space if it can.
 */
size_t text_wrap(struct bytes text, unsigned cols, bool at_words);
