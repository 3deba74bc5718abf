#include "clients/cli/views/preview.h"

#include "proto/lib/clock.h"

enum { FRAME_MS = 50, REMOTE_FRAME_MS = 150 };

static void forget_picture(struct preview *p)
{
	cell_grid_free(&p->grid);
	message_free(&p->reply);
	p->problem.kind = ERR_NONE;
	p->needs_drawing = true;
}

static void schedule(struct preview *p)
{
	p->due_ms = p->read_ms +
	            (endpoint_sees_caller(p->place.host->endpoint) ? FRAME_MS : REMOTE_FRAME_MS);
}

static void on_output(void *context, struct message *reply UNUSED, const struct error *err)
{
	if (!err)
		schedule(context);
}

static void on_cells(void *context, struct message *reply, const struct error *err)
{
	struct preview *p = context;
	struct pack args = { 0 };

	forget_picture(p);
	p->is_reading = false;
	p->reply = *reply;
	*reply = (struct message){ 0 };
	if (err)
		p->problem = *err;
	if (err || cell_grid_from_value(p->reply.body, &p->grid, &p->problem) < 0 || !p->is_active)
		return;
	pack_str(&args, "id", p->place.id);
	pack_int(&args, "offset", value_int(p->reply.body, "offset", 0));
	padi_link_call(&p->place.host->padi, VERB_AWAIT_OUTPUT, &args, on_output, p);
}

void preview_step(struct preview *p)
{
	struct pack args = { 0 };

	if (!p->due_ms || p->is_reading || clock_left_ms(p->due_ms))
		return;
	p->due_ms = 0;
	p->read_ms = clock_now_ms();
	p->is_reading = true;
	pack_str(&args, "id", p->place.id);
	padi_link_cancel(&p->place.host->padi, p);
	padi_link_call(&p->place.host->padi, VERB_CELLS, &args, on_cells, p);
}

void preview_follow(struct preview *p, const struct place *place)
{
	const struct overview *o = place ? place_find(place) : NULL;

	if (p->place.host && (!o || !place_equal(place, &p->place))) {
		padi_link_cancel(&p->place.host->padi, p);
		forget_picture(p);
		*p = (struct preview){ .needs_drawing = true };
	}
	if (!o)
		return;
	bool is_stale = !p->place.host || o->cols != p->cols || o->rows != p->rows ||
	                o->is_active != p->is_active ||
	                (p->problem.kind && p->revision != place->host->revision);

	p->place = *place;
	p->cols = o->cols;
	p->rows = o->rows;
	p->is_active = o->is_active;
	p->revision = place->host->revision;
	if (is_stale)
		schedule(p);
}

/* The columns up to the last that shows anything. */
static unsigned used_cols(const struct cell_grid *g, unsigned y, bool counts_blanks)
{
	unsigned x = g->cols;

	for (; x; x--) {
		const struct cell *cell = cell_grid_at(g, x - 1, y);

		if (cell->text.len || (counts_blanks && style_marks_blanks(&cell->style)))
			break;
	}
	return x;
}

static void draw_row(const struct cell_grid *g, unsigned y, struct text_line *line)
{
	unsigned end = MIN(used_cols(g, y, true), line->limit - line->cols);

	for (unsigned x = 0; x < end;) {
		const struct cell *cell = cell_grid_at(g, x, y);
		unsigned cols = MAX(cell->cols, 1);
		struct style style = cell->style;

		style.attributes &= ~STYLE_BLINK;
		text_line_add_cluster(line, style, cell->text.len ? cell->text : bytes_of(" "),
		                      cols);
		x += cols;
	}
}

void preview_draw(const struct preview *p, struct frame *f, unsigned top, unsigned rows)
{
	const struct cell_grid *g = &p->grid;
	unsigned end = g->rows;

	if (p->problem.kind) {
		if (rows)
			text_line_add_cut(frame_line(f, top), DIM, p->problem.message, f->cols);
		return;
	}
	while (end && !used_cols(g, end - 1, false))
		end--;
	for (unsigned first = end - MIN(end, rows), y = first; y < end; y++)
		draw_row(g, y, frame_line(f, top + y - first));
}
