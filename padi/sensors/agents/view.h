/* sensors/agents/view.h: the visible screen as cells, for finding an agent's controls. */
#pragma once
#include "padi/sensors/agents/state_report.h"

struct view_cell {
	uint32_t code : 31; /* the first of its cluster; 0 for the right half of a wide one */
	uint32_t faint : 1; /* dim, or a drawn cursor that stands on dim text */
};

struct view {
	int cols, rows, cursor_x, cursor_y;
	bool cursor_visible;
	struct view_cell *cells;
};

/* Returns 0 or a negative errno. *out starts zeroed. */
int view_open(struct bytes image, struct view *out);
void view_free(struct view *v);

/* A space outside the screen. */
uint32_t view_code(const struct view *v, int y, int x);
/* The first column from x on that is not blank, or cols. */
int view_skip(const struct view *v, int y, int x);
bool view_has_at(const struct view *v, int y, int x, const char *text);
bool view_row_has(const struct view *v, int y, const char *text);
/* Whether the columns [from, to) hold anything but blanks and faint text. */
bool view_is_written(const struct view *v, int y, int from, int to);
/* Append their words, with a space before each. */
void view_words(const struct view *v, int y, int from, int to, struct buf *out);

/* The box that the cursor is in, if it is of the common kind: a row that starts with one of the
 * prompts (a list ended by NULL), then any rows indented as far. placeholder may be NULL. */
enum agent_box view_box(const struct view *v, const char *const *prompts, const char *placeholder);
