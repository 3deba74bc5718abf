/* The first and the last rows of the fleet view (fleet_parts.h). */
#include "clients/cli/overview_table.h"
#include "clients/cli/views/fleet_list.h"
#include "clients/cli/views/fleet_parts.h"

enum { MESSAGE_LINES = 4 };

static size_t count_in_state(const struct host *h, enum shown_state first, enum shown_state last)
{
	size_t count = 0;

	for (size_t i = 0; h->state == HOST_UP && i < h->count; i++)
		count += h->terminals[i]->state >= first && h->terminals[i]->state <= last;
	return count;
}

static char *host_tab(const struct host *h)
{
	size_t needing = count_in_state(h, SHOWN_QUESTION, SHOWN_FINISHED);

	if (needing)
		return xasprintf(" %s (%zu) ", h->name, needing);
	return xasprintf(" %s%s ", h->name,
	                 h->state == HOST_CONNECTING                                   ? " …"
	                 : h->state == HOST_DOWN && h->problem.kind != ERR_NOT_RUNNING ? " ✗"
	                                                                               : "");
}

/* Hosts are left out at the left until the one that is listed fits. */
static size_t first_tab(const struct fleet_view *v, unsigned cols)
{
	size_t at = 0;

	while (v->fleet->hosts[at] != v->host)
		at++;
	for (unsigned used = 0;; at--) {
		AUTO(freep) char *tab = host_tab(v->fleet->hosts[at]);

		used += text_width(bytes_of(tab));
		if (used > cols)
			return at + (v->fleet->hosts[at] != v->host);
		if (!at)
			return 0;
	}
}

static void describe_counts(const struct host *h, struct buf *out)
{
	size_t working = count_in_state(h, SHOWN_WORKING, SHOWN_WORKING), parked = 0;

	for (size_t i = 0; i < h->count; i++)
		parked += h->terminals[i]->is_parked;
	if (parked)
		buf_printf(out, "%zu parked: R restores · ", parked);
	if (working)
		buf_printf(out, "%zu working · ", working);
	buf_printf(out, "%zu terminal%s", h->count, h->count == 1 ? "" : "s");
}

void header_draw(struct fleet_view *v, struct frame *f)
{
	struct text_line *line = frame_line(f, 0);
	AUTO(buf_free) struct buf counts = { 0 };

	for (size_t i = first_tab(v, f->cols); i < v->fleet->count; i++) {
		struct host *h = v->fleet->hosts[i];
		AUTO(freep) char *tab = host_tab(h);
		struct click_area area = { 0, line->cols, .kind = CLICK_HOST, .place.host = h };

		text_line_add_cut(
		        line,
		        h == v->host ? (struct style){ .attributes = STYLE_BOLD | STYLE_INVERSE }
		                     : PLAIN,
		        tab, f->cols);
		area.to_x = line->cols;
		click_area_add(v, area);
	}
	if (v->has_rows_below)
		buf_puts(&counts, "↓ more  ");
	if (v->host->state == HOST_UP)
		describe_counts(v->host, &counts);
	unsigned width = text_width(buf_bytes(&counts));

	text_line_fill(line, PLAIN, " ", MAX(line->cols + 1, f->cols - MIN(width, f->cols)));
	text_line_add_cut(line, DIM, buf_str(&counts), f->cols);
}

struct key_hint {
	const char *name, *meaning;
	uint32_t key; /* that a click on it stands for; 0 for none */
	bool applies;
};

static void add_hint(struct fleet_view *v, struct frame *f, const struct key_hint *hint)
{
	struct text_line *line = frame_line(f, f->rows - 1);
	struct click_area area = { f->rows - 1, line->cols, .kind = CLICK_KEY,
		                   .number = hint->key };
	AUTO(freep) char *meaning = xasprintf(" %s  ", hint->meaning);

	text_line_add(line, BOLD, bytes_of(hint->name));
	text_line_add(line, DIM, bytes_of(meaning));
	area.to_x = line->cols;
	if (hint->key)
		click_area_add(v, area);
}

static unsigned hint_width(const struct key_hint *hint)
{
	return (unsigned)(strlen(hint->name) + strlen(hint->meaning)) + 3;
}

/* As many as fit, and always the last. */
static void add_hints(struct fleet_view *v, struct frame *f, const struct key_hint *hints,
                      size_t count)
{
	unsigned used = hint_width(&hints[count - 1]) - 2;

	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && (!hints[i].applies || used + hint_width(&hints[i]) > f->cols))
			continue;
		used += hint_width(&hints[i]);
		add_hint(v, f, &hints[i]);
	}
}

static void add_list_hints(struct fleet_view *v, struct frame *f)
{
	const struct place *place = fleet_list_selected(v);
	const struct overview *o =
	        place ? place_find(place) : &(struct overview){ .dialog_id = "" };
	bool acts = !v->is_read_only;
	const struct key_hint hints[] = {
		{ "y n 0-9", "answer", 0, acts && o->choices.count },
		{ "t", "answer", 't', acts && *o->dialog_id && !o->choices.count },
		{ "Enter",
		  o->has_exited  ? "read"
		  : o->is_active ? "attach"
		                 : "wake",
		  KEY_ENTER, place },
		{ "q", "leave", 'q', true },
		{ "p", "prompt", 'p', acts && o->has_agent && !*o->dialog_id },
		{ "Tab", "host", KEY_TAB, v->fleet->count > 1 },
		{ "r", "read", 'r', place && !o->has_exited },
		{ "/", "filter", '/', v->count },
		{ "c", "create", 'c', acts },
		{ "d", "diff", 'd', o->branch && *o->branch },
		{ "i", "interrupt", 'i', acts && o->is_in_turn },
		{ "x", "kill", 'x', acts && place },
		{ "?", "help", '?', true },
	};

	add_hints(v, f, hints, COUNT(hints));
}

/* Ends above the row `end`. Returns how many rows it takes. */
static unsigned add_wrapped(struct frame *f, struct style style, const char *text, unsigned end)
{
	struct bytes rest = bytes_of(text);
	unsigned count = 0;

	for (; rest.len && count < MIN(MESSAGE_LINES, end); count++)
		rest = bytes_skip(rest, text_wrap(rest, f->cols, true));
	rest = bytes_of(text);
	for (unsigned y = end - count; y < end; y++) {
		size_t len = text_wrap(rest, f->cols, true);

		if (y + 1 < end)
			text_line_add(frame_line(f, y), style, (struct bytes){ rest.ptr, len });
		else
			text_line_add_cut(frame_line(f, y), style, (const char *)rest.ptr, f->cols);
		rest = bytes_skip(rest, len);
	}
	return count;
}

/* The question has a row of its own, so that nothing of the terminal's name is cut. */
static unsigned add_text_question(struct fleet_view *v, struct frame *f)
{
	AUTO(freep)
	char *question = xasprintf("%s %s",
	                           v->mode == MODE_PROMPT   ? "Prompt for"
	                           : v->mode == MODE_ANSWER ? "Answer to"
	                                                    : "New name for",
	                           v->target_label);

	text_line_add(frame_line(f, f->rows - 1), BOLD, bytes_of("› "));
	text_field_draw(&v->text, f, f->rows - 1, true);
	return 1 + add_wrapped(f, BOLD, question, f->rows - 1);
}

static unsigned add_confirmation(const struct fleet_view *v, struct frame *f)
{
	AUTO(freep)
	char *question = xasprintf(v->mode == MODE_KILL ? "Kill %s, and delete its history? y/n"
	                                                : "%s is in a turn. Put it to sleep? y/n",
	                           v->target_label);

	return add_wrapped(f, text_coloured(BOLD, TEXT_RED), question, f->rows);
}

static unsigned add_keys(struct fleet_view *v, struct frame *f)
{
	static const struct key_hint FORM[] = { { "Enter", "create", 0, true },
		                                { "Tab", "next field", 0, true },
		                                { "Esc", "cancel", 0, true } };
	static const struct key_hint HELP[] = { { "j k", "scroll", 0, true },
		                                { "q", "back", 0, true } };

	switch (v->mode) {
	case MODE_LIST:
		add_list_hints(v, f);
		break;
	case MODE_FILTER:
		text_line_add(frame_line(f, f->rows - 1), BOLD, bytes_of("/"));
		text_field_draw(&v->filter, f, f->rows - 1, true);
		break;
	case MODE_PROMPT:
	case MODE_ANSWER:
	case MODE_RENAME:
		return add_text_question(v, f);
	case MODE_KILL:
	case MODE_SLEEP:
		return add_confirmation(v, f);
	case MODE_CREATE:
		add_hints(v, f, FORM, COUNT(FORM));
		break;
	case MODE_HELP:
		add_hints(v, f, HELP, COUNT(HELP));
		break;
	}
	return 1;
}

unsigned footer_draw(struct fleet_view *v, struct frame *f)
{
	unsigned rows = add_keys(v, f);
	AUTO(freep)
	char *filter = v->mode == MODE_LIST && v->filter.text.len
	                       ? xasprintf("Filter: %s (Esc clears it)", buf_str(&v->filter.text))
	                       : NULL;
	const char *message = v->message ? v->message : filter;

	if (!message)
		return rows;
	return rows + add_wrapped(f, v->is_failure ? text_coloured(BOLD, TEXT_RED) : PLAIN, message,
	                          f->rows - rows);
}
