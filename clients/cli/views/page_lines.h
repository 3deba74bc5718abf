/* page_lines.h: the lines that the pager has loaded, wrapped to its width, and its place in them.
 */
#pragma once
#include "clients/cli/views/styled_text.h"

/* A row of the screen: a line, by its index, and the byte at which the row starts in it. */
struct page_position {
	size_t line, offset;
};

/* Zero-initialised is empty. */
struct page_lines {
	struct styled_text *items;
	size_t count;
	int64_t first_number; /* of items[0], in the whole text */
	bool wraps_at_words;
	unsigned cols, rows;
	struct page_position top;
};

void page_lines_clear(struct page_lines *p);
/* Insert that many empty lines, at the start or at the end, and return the first. */
struct styled_text *page_lines_insert(struct page_lines *p, bool at_start, size_t count);
void page_lines_drop(struct page_lines *p, bool at_start, size_t count);

void page_lines_resize(struct page_lines *p, unsigned cols, unsigned rows);
/* The byte at which that row ends. */
size_t page_lines_row_end(const struct page_lines *p, struct page_position row);
/* Move *row on by one row. Returns false at the last. */
bool page_lines_next(const struct page_lines *p, struct page_position *row);
/* The last row on the screen. */
struct page_position page_lines_bottom(const struct page_lines *p);
bool page_lines_shows_end(const struct page_lines *p);

/* Neither goes past an end. A negative count scrolls back. */
void page_lines_scroll(struct page_lines *p, int rows);
/* Show that byte of that line, with so many rows above it. */
void page_lines_show(struct page_lines *p, struct page_position place, unsigned rows_above);
