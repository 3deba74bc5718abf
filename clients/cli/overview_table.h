/* overview_table.h: rows of terminals in columns that are fitted to a width. */
#pragma once
#include "clients/cli/overview.h"
#include "clients/cli/text_line.h"

enum overview_column {
	COLUMN_NAME,
	COLUMN_HOST,
	COLUMN_STATE,
	COLUMN_AGE,
	COLUMN_DOING,
	COLUMN_BRANCH,
	COLUMN_CHANGES,
	COLUMN_PULL_REQUEST,
	COLUMN_PORTS,
	COLUMN_ID,
	OVERVIEW_COLUMNS,
};

struct overview_table {
	/* For `ls`: it has headings, ages in seconds, and each row stands alone, with its id, its
	 * repository and its question. */
	bool is_listing;
	bool is_light;                     /* the terminal's background */
	unsigned widths[OVERVIEW_COLUMNS]; /* 0 for a column that is left out */
};

/* Widen the columns for a row. After the last row, fit them: the least needed ones go first. */
void overview_table_measure(struct overview_table *t, const struct overview_row *row);
void overview_table_fit(struct overview_table *t, unsigned cols);

void overview_table_add_headings(const struct overview_table *t, struct text_line *line);
/* A selected row is inverse, without colours. */
void overview_table_add_row(const struct overview_table *t, const struct overview_row *row,
                            bool is_selected, struct text_line *line);
struct style overview_state_style(enum shown_state state, bool is_light);
/* How long until the row's age reads differently. */
int64_t overview_age_lasts_ms(const struct overview_row *row);
