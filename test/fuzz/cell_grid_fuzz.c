/* Any bytes as the input of kolu-screenshot. */
#include "clients/common/cell_grid.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(struct bytes input)
{
	AUTO(cell_grid_free) struct cell_grid grid = { 0 };
	struct error err;

	if (cell_grid_read(input, &grid, &err) < 0)
		return;
	assert(!grid.has_cursor || (grid.cursor_x < grid.cols && grid.cursor_y < grid.rows));
	for (unsigned y = 0; y < grid.rows; y++)
		for (unsigned x = 0; x < grid.cols; x++) {
			const struct cell *cell = cell_grid_at(&grid, x, y);

			assert(x + cell->cols <= grid.cols);
			assert(utf8_valid(cell->text) && style_valid(&cell->style));
		}
}

/* As they are, and as the first span of a screen. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf screen = { 0 };

	check((struct bytes){ data, size });
	buf_puts(&screen, "\202\244cols\010\245cells\221\221");
	buf_add(&screen, data, size);
	check(buf_bytes(&screen));
	return 0;
}
