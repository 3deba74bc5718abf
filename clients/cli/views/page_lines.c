#include "clients/cli/views/page_lines.h"

void page_lines_clear(struct page_lines *p)
{
	page_lines_drop(p, false, p->count);
	free(p->items);
	*p = (struct page_lines){ .cols = p->cols, .rows = p->rows };
}

struct styled_text *page_lines_insert(struct page_lines *p, bool at_start, size_t count)
{
	size_t at = at_start ? 0 : p->count;

	p->items = xrealloc(p->items, (p->count + count + 1) * sizeof *p->items);
	memmove(p->items + at + count, p->items + at, (p->count - at) * sizeof *p->items);
	memset(p->items + at, 0, count * sizeof *p->items);
	if (at_start && p->count) {
		p->top.line += count;
		p->first_number -= (int64_t)count;
	}
	p->count += count;
	return p->items + at;
}

void page_lines_drop(struct page_lines *p, bool at_start, size_t count)
{
	p->count -= count;
	for (size_t i = 0; i < count; i++)
		styled_text_free(&p->items[at_start ? i : p->count + i]);
	if (at_start && count) {
		memmove(p->items, p->items + count, p->count * sizeof *p->items);
		p->first_number += (int64_t)count;
		p->top.line -= count;
	}
	if (p->top.line >= p->count)
		p->top = (struct page_position){ 0 };
}

size_t page_lines_row_end(const struct page_lines *p, struct page_position row)
{
	struct bytes rest = bytes_skip(buf_bytes(&p->items[row.line].text), row.offset);

	return row.offset + text_wrap(rest, p->cols, p->wraps_at_words);
}

bool page_lines_next(const struct page_lines *p, struct page_position *row)
{
	if (!p->count)
		return false;
	size_t end = page_lines_row_end(p, *row);

	if (end < p->items[row->line].text.len)
		row->offset = end;
	else if (row->line + 1 < p->count)
		*row = (struct page_position){ row->line + 1, 0 };
	else
		return false;
	return true;
}

/* The row that holds that byte. */
static struct page_position row_of(const struct page_lines *p, struct page_position place)
{
	struct page_position row = { place.line, 0 };

	for (struct page_position next = row;
	     page_lines_next(p, &next) && next.line == place.line && next.offset <= place.offset;)
		row = next;
	return row;
}

static void scroll_back(struct page_lines *p, unsigned rows)
{
	for (; rows && (p->top.line || p->top.offset); rows--)
		p->top = row_of(
		        p, p->top.offset ? (struct page_position){ p->top.line, p->top.offset - 1 }
		                         : (struct page_position){ p->top.line - 1, SIZE_MAX });
}

/* Returns how many of the screen's rows are left empty below *bottom. */
static unsigned find_bottom(const struct page_lines *p, struct page_position *bottom)
{
	unsigned empty = MAX(p->rows, 1) - 1;

	for (*bottom = p->top; empty && page_lines_next(p, bottom);)
		empty--;
	return empty;
}

struct page_position page_lines_bottom(const struct page_lines *p)
{
	struct page_position bottom;

	find_bottom(p, &bottom);
	return bottom;
}

bool page_lines_shows_end(const struct page_lines *p)
{
	struct page_position bottom = page_lines_bottom(p);

	return !page_lines_next(p, &bottom);
}

void page_lines_scroll(struct page_lines *p, int rows)
{
	struct page_position bottom;

	scroll_back(p, (unsigned)MAX(-rows, 0));
	while (rows-- > 0 && page_lines_next(p, &p->top))
		continue;
	scroll_back(p, find_bottom(p, &bottom));
}

void page_lines_show(struct page_lines *p, struct page_position place, unsigned rows_above)
{
	if (place.line >= p->count)
		place = (struct page_position){ p->count - MIN(p->count, 1), SIZE_MAX };
	p->top = row_of(p, place);
	page_lines_scroll(p, -(int)rows_above);
}

void page_lines_resize(struct page_lines *p, unsigned cols, unsigned rows)
{
	if (cols == p->cols && rows == p->rows)
		return;
	p->cols = cols;
	p->rows = rows;
	page_lines_show(p, p->top, 0);
}
