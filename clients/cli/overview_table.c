#include "clients/cli/overview_table.h"

#include "clients/common/duration.h"

enum { GAP = 2, DEPTH_SHOWN = 4, MINUTE_MS = 60000, HOUR_MS = 60 * MINUTE_MS, ORANGE = 130 };
enum { DOING_COLS_MIN = 8 };

/* A column is narrowed as far as `least` before any is left out. */
static const struct {
	const char *heading;
	unsigned least, most;
} COLUMNS[OVERVIEW_COLUMNS] = {
	[COLUMN_NAME] = { "NAME", 16, 36 },       [COLUMN_HOST] = { "HOST", 12, 24 },
	[COLUMN_STATE] = { "STATE", 9, 9 },       [COLUMN_AGE] = { "FOR", 5, 5 },
	[COLUMN_DOING] = { "DOING", 24, 1000 },   [COLUMN_BRANCH] = { "BRANCH", 14, 40 },
	[COLUMN_CHANGES] = { "CHANGES", 14, 14 }, [COLUMN_PULL_REQUEST] = { "PR", 16, 16 },
	[COLUMN_PORTS] = { "PORTS", 12, 24 },     [COLUMN_ID] = { "ID", 8, 8 },
};

static int64_t age_ms(const struct overview_row *row)
{
	return MAX(row->now - row->terminal->since, 0);
}

int64_t overview_age_lasts_ms(const struct overview_row *row)
{
	int64_t unit_ms = age_ms(row) < HOUR_MS ? MINUTE_MS : HOUR_MS;

	return unit_ms - age_ms(row) % unit_ms;
}

static void format_name(const struct overview_row *row, struct buf *out)
{
	if (row->depth)
		buf_printf(out, "%*s%s ", 2 * (int)MIN(row->depth - 1, DEPTH_SHOWN), "",
		           row->is_last ? "└" : "├");
	buf_puts(out, row->terminal->label);
}

/* The result may borrow from scratch. */
static const char *cell_text(const struct overview_table *t, const struct overview_row *row,
                             enum overview_column column, struct buf *scratch)
{
	const struct overview *o = row->terminal;

	scratch->len = 0;
	switch (column) {
	case COLUMN_NAME:
		format_name(row, scratch);
		break;
	case COLUMN_HOST:
		return row->host ? row->host : "";
	case COLUMN_STATE:
		return shown_state_name(o->state);
	case COLUMN_AGE:
		if (!t->is_listing && age_ms(row) < MINUTE_MS)
			return "now";
		duration_format(age_ms(row), scratch);
		break;
	case COLUMN_DOING:
		return t->is_listing && o->state == SHOWN_QUESTION && *o->detail ? o->detail
		                                                                 : o->doing;
	case COLUMN_BRANCH:
		if (!t->is_listing || !*o->repository)
			return streq(o->branch, o->label) ? "" : o->branch;
		buf_printf(scratch, "%s·%s", o->repository, o->branch);
		break;
	case COLUMN_CHANGES:
		return o->changes;
	case COLUMN_PULL_REQUEST:
		return o->pull_request;
	case COLUMN_PORTS:
		return o->ports;
	case COLUMN_ID:
		buf_printf(scratch, "%.8s", t->is_listing ? o->id : "");
		break;
	case OVERVIEW_COLUMNS:
		abort();
	}
	return buf_str(scratch);
}

void overview_table_measure(struct overview_table *t, const struct overview_row *row)
{
	AUTO(buf_free) struct buf scratch = { 0 };

	for (enum overview_column c = 0; c < OVERVIEW_COLUMNS; c++) {
		unsigned width = text_width(bytes_of(cell_text(t, row, c, &scratch)));

		if (width && t->is_listing)
			width = MAX(width, (unsigned)strlen(COLUMNS[c].heading));
		t->widths[c] = MAX(t->widths[c], MIN(width, COLUMNS[c].most));
	}
}

static unsigned total_width(const unsigned widths[static OVERVIEW_COLUMNS])
{
	unsigned total = 0;

	for (enum overview_column c = 0; c < OVERVIEW_COLUMNS; c++)
		total += widths[c] ? widths[c] + GAP : 0;
	return total - MIN(total, GAP);
}

void overview_table_fit(struct overview_table *t, unsigned cols)
{
	static const enum overview_column DROPPED[] = { COLUMN_PORTS,   COLUMN_PULL_REQUEST,
		                                        COLUMN_CHANGES, COLUMN_BRANCH,
		                                        COLUMN_DOING,   COLUMN_AGE };
	unsigned wanted[OVERVIEW_COLUMNS], *widths = t->widths;

	for (enum overview_column c = 0; c < OVERVIEW_COLUMNS; c++) {
		wanted[c] = widths[c];
		widths[c] = MIN(widths[c], COLUMNS[c].least);
	}
	for (size_t i = 0; i < COUNT(DROPPED) && total_width(widths) > cols; i++)
		widths[DROPPED[i]] = 0;
	if (!widths[COLUMN_DOING] && total_width(widths) + GAP + DOING_COLS_MIN <= cols)
		widths[COLUMN_DOING] = MIN(wanted[COLUMN_DOING], DOING_COLS_MIN);
	while (total_width(widths) > cols && widths[COLUMN_NAME] > COLUMNS[COLUMN_ID].least)
		widths[COLUMN_NAME]--;
	/* The room that is left is shared, a column at a time. */
	for (bool grew = true; grew;) {
		grew = false;
		for (enum overview_column c = 0; c < OVERVIEW_COLUMNS; c++) {
			bool grows =
			        widths[c] && widths[c] < wanted[c] && total_width(widths) < cols;

			widths[c] += grows;
			grew |= grows;
		}
	}
}

struct style overview_state_style(enum shown_state state, bool is_light)
{
	if (state == SHOWN_QUESTION && is_light)
		return (struct style){ .foreground = COLOUR_INDEXED | ORANGE,
			               .attributes = STYLE_BOLD };
	if (state <= SHOWN_FINISHED)
		return text_coloured(BOLD, state == SHOWN_QUESTION   ? TEXT_YELLOW
		                           : state == SHOWN_FINISHED ? TEXT_GREEN
		                                                     : TEXT_RED);
	if (state == SHOWN_WORKING)
		return text_coloured(PLAIN, is_light ? TEXT_BLUE : TEXT_CYAN);
	return state == SHOWN_IDLE || state == SHOWN_RUNNING ? PLAIN : DIM;
}

static struct style cell_style(const struct overview_table *t, const struct overview_row *row,
                               enum overview_column column)
{
	if (column == COLUMN_NAME)
		return row->terminal->has_name ? BOLD : PLAIN;
	if (column == COLUMN_STATE)
		return overview_state_style(row->terminal->state, t->is_light);
	if (column == COLUMN_HOST)
		return text_coloured(PLAIN, TEXT_MAGENTA);
	return column == COLUMN_AGE || column == COLUMN_ID ? DIM : PLAIN;
}

/* row is NULL for the headings. */
static void add_cells(const struct overview_table *t, const struct overview_row *row,
                      bool is_selected, struct text_line *line)
{
	AUTO(buf_free) struct buf scratch = { 0 };
	struct style blank = is_selected ? INVERSE : PLAIN;
	unsigned start = line->cols;

	for (enum overview_column c = 0; c < OVERVIEW_COLUMNS; c++) {
		if (!t->widths[c])
			continue;
		const char *text = row ? cell_text(t, row, c, &scratch) : COLUMNS[c].heading;

		if (*text)
			text_line_fill(line, blank, " ", start);
		text_line_add_cut(line,
		                  !row          ? DIM
		                  : is_selected ? INVERSE
		                                : cell_style(t, row, c),
		                  text, t->widths[c]);
		start += t->widths[c] + GAP;
	}
}

void overview_table_add_headings(const struct overview_table *t, struct text_line *line)
{
	add_cells(t, NULL, false, line);
}

void overview_table_add_row(const struct overview_table *t, const struct overview_row *row,
                            bool is_selected, struct text_line *line)
{
	add_cells(t, row, is_selected, line);
}
