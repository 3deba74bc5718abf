#include "clients/cli/listing.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "clients/cli/overview_table.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

static unsigned terminal_cols(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_col ? size.ws_col : 80;
}

/* Asking the terminal could swallow keys that are typed ahead. */
static bool is_background_light(void)
{
	const char *colours = getenv("COLORFGBG"),
	           *background = colours ? strrchr(colours, ';') : NULL;

	return !background || streq(background, ";7") || streq(background, ";15");
}

static void end_line(struct text_line *line, struct buf *out)
{
	struct bytes text = text_line_finish(line);

	buf_add(out, text.ptr, text.len);
	buf_byte(out, '\n');
	text_line_free(line);
}

void listing_print_host(const char *name)
{
	struct text_line line = { .limit = terminal_cols() };
	AUTO(buf_free) struct buf out = { 0 };

	text_line_add_cut(&line, text_coloured(BOLD, TEXT_MAGENTA), name, line.limit);
	end_line(&line, &out);
	output_write(buf_bytes(&out));
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct overview *const *)a)->id, (*(struct overview *const *)b)->id);
}

void listing_print(value *terminals)
{
	size_t count = value_count(terminals);
	AUTO(freep) struct overview **all = xcalloc(count + 1, sizeof(void *));
	AUTO(freep) struct overview_row *rows = xcalloc(count + 1, sizeof *rows);
	AUTO(buf_free) struct buf out = { 0 };
	struct overview_table table = { .is_listing = true, .is_light = is_background_light() };
	unsigned cols = terminal_cols();
	struct text_line line = { .limit = cols };

	for (size_t i = 0; i < count; i++)
		all[i] = overview_new(value_at(terminals, i));
	qsort(all, count, sizeof(void *), compare_ids);
	overview_arrange(all, count, rows);
	for (size_t i = 0; i < count; i++) {
		rows[i].now = clock_epoch_ms();
		overview_table_measure(&table, &rows[i]);
	}
	overview_table_fit(&table, cols);
	overview_table_add_headings(&table, &line);
	end_line(&line, &out);
	for (size_t i = 0; i < count; i++) {
		line = (struct text_line){ .limit = cols };
		overview_table_add_row(&table, &rows[i], false, &line);
		end_line(&line, &out);
	}
	output_write(buf_bytes(&out));
	for (size_t i = 0; i < count; i++)
		overview_free(all[i]);
}
