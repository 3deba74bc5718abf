/* The layout of the fleet view (fleet_view.h). The preview is beside the list in a wide window, and
 * otherwise below it, where a terminal's lines are not cut. */
#include "clients/cli/views/fleet_list.h"
#include "clients/cli/views/fleet_parts.h"
#include "proto/lib/clock.h"

enum { BESIDE_COLS = 130, LIST_COLS_MIN = 64, LIST_COLS_MAX = 110, TERMINAL_COLS = 80 };
enum { PREVIEW_ROWS_MIN = 4 };

/* The selected terminal's name, and whatever its row may have had no room for. */
static void add_title(const struct fleet_view *v, const struct place *place, struct text_line *line)
{
	const struct overview *o = place_find(place);
	AUTO(freep) char *name = fleet_describe(v->fleet, place);
	AUTO(freep) char *id = xasprintf("%.8s", o->id);
	AUTO(freep) char *checkout = xasprintf("%s·%s", o->repository, o->branch);
	AUTO(buf_free) struct buf facts = { 0 };

	for (const char *const *part = WORDS(*o->branch ? checkout : o->directory, o->changes,
	                                     o->pull_request, o->ports, id);
	     *part; part++)
		if (**part)
			buf_printf(&facts, "%s%s ", facts.len ? "· " : " ", *part);
	text_line_add(line, DIM, bytes_of("─ "));
	text_line_add_cut(line, BOLD, name, line->limit);
	text_line_add_cut(line, PLAIN, buf_str(&facts), line->limit);
}

static void draw_preview(struct fleet_view *v, struct frame *f, struct area area, unsigned left)
{
	const struct place *place = fleet_list_selected(v);
	struct text_line *title = frame_line(f, area.top);

	add_title(v, place, title);
	text_line_fill(title, DIM, "─", f->cols);
	preview_draw(&v->preview, f, area.top + 1, area.rows - 1);
	for (unsigned y = area.top; y < area.top + area.rows; y++)
		click_area_add(v, (struct click_area){ y, left, f->cols, CLICK_ROW, *place, 0 });
}

static void draw_beside(struct fleet_view *v, struct frame *f, struct area body)
{
	struct area list = body;

	list.cols = MIN(MAX(f->cols - TERMINAL_COLS - 2, LIST_COLS_MIN), LIST_COLS_MAX);
	list_draw(v, f, list);
	for (unsigned y = body.top; y < body.top + body.rows; y++) {
		struct text_line *line = frame_line(f, y);

		line->limit = f->cols;
		text_line_move(line, list.cols + 1);
		text_line_add(line, DIM, bytes_of("│"));
	}
	draw_preview(v, f, body, list.cols + 2);
}

static void draw_below(struct fleet_view *v, struct frame *f, struct area body)
{
	unsigned least = MAX(body.rows / 3, PREVIEW_ROWS_MIN);
	struct area list = body;

	if (body.rows >= 2 * least)
		list.rows = MIN(MAX(list_measure(v, f->cols), least), body.rows - least);
	list_draw(v, f, list);
	if (list.rows < body.rows)
		draw_preview(v, f,
		             (struct area){ body.top + list.rows, body.rows - list.rows, f->cols },
		             0);
}

/* A key that was meant for one terminal or dialog must not reach another that has taken its place.
 */
static void note_shown(struct fleet_view *v)
{
	const struct place *place = fleet_list_selected(v), none = { 0 };
	const char *dialog =
	        place && *place_find(place)->dialog_id ? place_find(place)->dialog_id : NULL;
	bool is_other_terminal = !place_equal(place ? place : &none, &v->shown_place);

	if (is_other_terminal || !streq_ptr(dialog, v->shown_dialog)) {
		v->armed.kind = v->has_user_moved ? v->armed.kind : 0;
		if (!v->has_user_moved && place && (is_other_terminal || dialog))
			fleet_view_ignore_keys(v, false);
	}
	v->shown_place = place ? *place : none;
	free(v->shown_dialog);
	v->shown_dialog = xstrdup(dialog);
	/* The first listing is what the user has asked for. */
	v->has_user_moved &= !place && v->host == v->fleet->hosts[0] && !v->host->first_at;
}

void fleet_view_draw(struct fleet_view *v, struct frame *f)
{
	v->area_count = 0;
	v->ages_due_ms = INT64_MAX;
	v->window_cols = f->cols;
	v->window_rows = f->rows;
	unsigned footer_rows = footer_draw(v, f);
	struct area body = { 1, f->rows - MIN(f->rows, footer_rows + 1), f->cols };

	v->has_rows_below = false;
	if (v->mode == MODE_CREATE && body.rows)
		form_draw(v, f, body);
	else if (v->mode == MODE_HELP)
		help_draw(v, f, body);
	else if (!fleet_list_selected(v) || body.rows < PREVIEW_ROWS_MIN)
		list_draw(v, f, body);
	else if (f->cols >= BESIDE_COLS)
		draw_beside(v, f, body);
	else
		draw_below(v, f, body);
	if (footer_rows < f->rows)
		header_draw(v, f);
	note_shown(v);
	v->needs_drawing = false;
}
