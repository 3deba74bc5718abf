#include "clients/cli/table.h"

#include "clients/cli/text_line.h"
#include "clients/common/output.h"
#include "proto/lib/utf8.h"

struct table table_new(const char *const *headings)
{
	struct table t = { 0 };

	while (headings[t.columns])
		table_add(&t, bytes_of(headings[t.columns++]));
	return t;
}

void table_free(struct table *t)
{
	buf_free(&t->cells);
}

void table_add(struct table *t, struct bytes text)
{
	utf8_printable(&t->cells, text.len ? text : bytes_of("—"));
	buf_byte(&t->cells, '\n');
}

/* Take the first cell off *cells. */
static struct bytes next_cell(struct bytes *cells, size_t *width)
{
	struct bytes cell = bytes_take_line(cells);

	cell.len--;
	*width = text_width(cell);
	return cell;
}

void table_print(const struct table *t)
{
	AUTO(buf_free) struct buf out = { 0 };
	AUTO(freep) size_t *widest = xcalloc(t->columns, sizeof *widest);
	struct bytes cells = buf_bytes(&t->cells);
	size_t width;

	for (size_t c = 0; cells.len; c = (c + 1) % t->columns) {
		next_cell(&cells, &width);
		widest[c] = MAX(widest[c], width);
	}
	cells = buf_bytes(&t->cells);
	for (size_t c = 0; cells.len; c = (c + 1) % t->columns) {
		struct bytes cell = next_cell(&cells, &width);

		buf_add(&out, cell.ptr, cell.len);
		if (c + 1 == t->columns)
			buf_byte(&out, '\n');
		for (; c + 1 < t->columns && width < widest[c] + 2; width++)
			buf_byte(&out, ' ');
	}
	output_write(buf_bytes(&out));
}
