/* The list in the fleet view (fleet_parts.h). */
#include "clients/cli/overview_table.h"
#include "clients/cli/views/fleet_parts.h"
#include "proto/lib/clock.h"

enum { MARGIN = 2, INDENT = 4, QUESTION_LINES = 3, CHOICE_GAP = 3, AGES_PAUSE_MS = 60000 };

/* Goes through the lines of the list. With no frame, it only counts them. */
struct list_writer {
	struct fleet_view *view;
	struct frame *frame;
	struct area area;
	struct overview_table table;
	unsigned next; /* the number of the next line */
	unsigned y;    /* of the latest line, if that is on the screen */
};

/* NULL if the line is not on the screen. */
static struct text_line *next_line(struct list_writer *w)
{
	unsigned number = w->next++;

	if (!w->frame || number < w->view->scrolled || number - w->view->scrolled >= w->area.rows)
		return NULL;
	w->y = w->area.top + number - w->view->scrolled;
	struct text_line *line = frame_line(w->frame, w->y);

	line->limit = w->area.cols;
	return line;
}

static struct text_line *next_line_of(struct list_writer *w, const struct fleet_row *row,
                                      unsigned indent)
{
	struct text_line *line = next_line(w);

	if (!line)
		return NULL;
	click_area_add(w->view,
	               (struct click_area){ w->y, 0, w->area.cols, CLICK_ROW, row->place, 0 });
	text_line_fill(line, PLAIN, " ", indent);
	return line;
}

static void add_heading(struct list_writer *w, const char *text, bool needs_person)
{
	struct text_line *line = next_line(w);

	if (!line)
		return;
	text_line_add_cut(line,
	                  needs_person ? overview_state_style(SHOWN_QUESTION, w->frame->is_light)
	                               : BOLD,
	                  text, line->limit);
	text_line_add(line, PLAIN, bytes_of(" "));
	text_line_fill(line, DIM, "─", line->limit);
}

static unsigned dialog_cols(const struct list_writer *w)
{
	return MAX(w->area.cols, INDENT + 1) - INDENT;
}

static void add_question(struct list_writer *w, const struct fleet_row *row)
{
	struct bytes rest = bytes_of(row->shown.terminal->detail);

	for (int i = 1; rest.len && i <= QUESTION_LINES; i++) {
		struct text_line *line = next_line_of(w, row, INDENT);
		size_t len = text_wrap(rest, dialog_cols(w), true);

		if (line && i == QUESTION_LINES)
			text_line_add_cut(line, PLAIN, (const char *)rest.ptr, line->limit);
		else if (line)
			text_line_add(line, PLAIN, (struct bytes){ rest.ptr, len });
		rest = bytes_skip(rest, len);
	}
}

static void add_choice(struct list_writer *w, const struct fleet_row *row, const char *choice,
                       struct text_line *line)
{
	char *label;
	struct click_area area = { w->y,         line->cols, 0,
		                   CLICK_CHOICE, row->place, (uint32_t)strtol(choice, &label, 10) };
	const struct click_area *armed = &w->view->armed;
	bool is_armed = armed->kind && armed->number == area.number &&
	                place_equal(&armed->place, &row->place);

	text_line_add(line,
	              is_armed ? INVERSE : overview_state_style(SHOWN_QUESTION, w->frame->is_light),
	              (struct bytes){ (const uint8_t *)choice, (size_t)(label - choice) });
	text_line_add_cut(line, is_armed ? INVERSE : PLAIN, label, line->limit);
	area.to_x = line->cols;
	click_area_add(w->view, area);
}

/* As many to a line as fit whole. */
static void add_choices(struct list_writer *w, const struct fleet_row *row)
{
	const struct strv *choices = &row->shown.terminal->choices;
	struct text_line *line = NULL;
	unsigned used = 0;

	for (size_t i = 0; i < choices->count; i++) {
		unsigned width = text_width(bytes_of(choices->items[i]));

		if (!i || used + width > dialog_cols(w)) {
			line = next_line_of(w, row, INDENT);
			used = 0;
		}
		if (line) {
			text_line_fill(line, PLAIN, " ", INDENT + used);
			add_choice(w, row, choices->items[i], line);
		}
		used += width + CHOICE_GAP;
	}
}

static void add_terminal(struct list_writer *w, const struct fleet_row *row, bool is_selected)
{
	struct text_line *line = next_line_of(w, row, 0);

	if (line) {
		struct style style = is_selected ? INVERSE : PLAIN;

		text_line_add(line, style, bytes_of(is_selected ? "› " : "  "));
		overview_table_add_row(&w->table, &row->shown, is_selected, line);
		if (is_selected)
			text_line_fill(line, style, " ", line->limit);
		w->view->ages_due_ms = MIN(
		        w->view->ages_due_ms,
		        clock_now_ms() + MAX(overview_age_lasts_ms(&row->shown), AGES_PAUSE_MS));
	}
	if (row->shown.terminal->state == SHOWN_QUESTION) {
		add_question(w, row);
		add_choices(w, row);
	}
}

/* Sets the lines [*first, *end) of the selected row, with its heading. */
static void add_rows(struct list_writer *w, const struct fleet_view *v, unsigned *first,
                     unsigned *end)
{
	for (size_t i = 0; i < v->count; i++) {
		if (i == v->selected)
			*first = w->next;
		if (v->rows[i].heading)
			add_heading(w, v->rows[i].heading, i < v->needing_count);
		add_terminal(w, &v->rows[i], i == v->selected);
		if (i == v->selected)
			*end = w->next;
	}
}

/* Why the host has no rows. The caller frees. NULL if there is nothing to explain. */
static char *explain_absence(const struct fleet_view *v)
{
	const struct host *h = v->host;

	if (h->state == HOST_CONNECTING)
		return xasprintf("Connecting to %s…", h->name);
	if (h->state == HOST_DOWN && h->problem.kind != ERR_NOT_RUNNING)
		return xasprintf("%s. Enter tries again.", h->problem.message);
	if (h->state == HOST_DOWN || !h->count)
		return xasprintf("No terminals on %s. c creates one.", h->name);
	return !v->count ? xstrdup("Nothing matches the filter. Esc clears it.") : NULL;
}

static void add_absence(struct list_writer *w, const struct fleet_view *v)
{
	AUTO(freep) char *text = explain_absence(v);

	if (!text)
		return;
	next_line(w);
	for (struct bytes rest = bytes_of(text); rest.len;) {
		struct text_line *line = next_line(w);
		size_t len = text_wrap(rest, dialog_cols(w), true);

		if (line) {
			text_line_fill(line, PLAIN, " ", MARGIN);
			text_line_add(line, PLAIN, (struct bytes){ rest.ptr, len });
		}
		rest = bytes_skip(rest, len);
	}
}

unsigned list_measure(const struct fleet_view *v, unsigned cols)
{
	struct list_writer w = { .area.cols = cols };
	unsigned first, end;

	add_rows(&w, v, &first, &end);
	add_absence(&w, v);
	return w.next;
}

static void scroll_to_selection(struct fleet_view *v, struct area area)
{
	struct list_writer w = { .area = area };
	unsigned first = 0, end = 0;

	add_rows(&w, v, &first, &end);
	add_absence(&w, v);
	if (v->selected >= v->count)
		first = end = w.next;
	v->scrolled = MIN(v->scrolled, w.next - MIN(w.next, area.rows));
	v->scrolled = MIN(MAX(v->scrolled, end - MIN(end, area.rows)), first);
	v->has_rows_below = w.next > v->scrolled + area.rows;
}

void list_draw(struct fleet_view *v, struct frame *f, struct area area)
{
	struct list_writer w = { v, f, area, .table.is_light = f->is_light };
	unsigned first, end;

	for (size_t i = 0; i < v->count; i++) {
		v->rows[i].shown.now = host_now(v->rows[i].place.host);
		overview_table_measure(&w.table, &v->rows[i].shown);
	}
	overview_table_fit(&w.table, MAX(area.cols, MARGIN) - MARGIN);
	scroll_to_selection(v, area);
	v->list_rows = area.rows;
	add_rows(&w, v, &first, &end);
	add_absence(&w, v);
}
