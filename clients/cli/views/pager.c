/* The pager's keys, and its drawing. */
#include <inttypes.h>

#include "clients/cli/views/pager_source.h"

void pager_open(struct pager *p, const struct place *place, char *title, enum pager_subject subject,
                const struct window *w)
{
	*p = (struct pager){
		.place = *place, .needle = xstrdup(""), .wanted_number = -1, .needs_drawing = true
	};
	p->title = title;
	page_lines_resize(&p->lines, w->cols, w->rows - 1);
	pager_load(p, subject);
}

void pager_close(struct pager *p)
{
	padi_link_cancel(&p->place.host->padi, p);
	page_lines_clear(&p->lines);
	text_field_free(&p->search);
	free(p->title);
	free(p->message);
	free(p->needle);
}

static void take_search_key(struct pager *p, struct key_token token)
{
	if (text_field_take(&p->search, token) || token.kind != TOKEN_KEY)
		return;
	uint32_t key = chord_number(chord_of_token(token));

	p->is_typing = key != KEY_ENTER && key != KEY_ESCAPE && key != CONTROL('c');
	if (key != KEY_ENTER)
		return;
	if (p->search.text.len) {
		free(p->needle);
		p->needle = xstrdup(buf_str(&p->search.text));
		p->match_number = -1;
	}
	if (*p->needle)
		pager_search(p, p->searches_back);
}

static int rows_to_scroll(uint32_t key, int page)
{
	switch (key) {
	case KEY_UP:
	case 'k':
	case CONTROL('p'):
		return -1;
	case KEY_DOWN:
	case KEY_ENTER:
	case 'j':
	case CONTROL('n'):
		return 1;
	case KEY_PAGE_UP:
	case 'b':
	case CONTROL('b'):
		return -page;
	case KEY_PAGE_DOWN:
	case ' ':
	case 'f':
	case CONTROL('f'):
		return page;
	case 'u':
	case CONTROL('u'):
		return -page / 2;
	case 'd':
	case CONTROL('d'):
		return page / 2;
	default:
		return 0;
	}
}

bool pager_take(struct pager *p, struct key_token token)
{
	p->needs_drawing = true;
	if (p->is_typing) {
		take_search_key(p, token);
		return true;
	}
	if (token.kind != TOKEN_KEY)
		return true;
	uint32_t key = chord_number(chord_of_token(token));

	pager_say(p, NULL);
	if (key == '/' || key == '?') {
		p->is_typing = true;
		p->searches_back = key == '?';
		text_field_set(&p->search, "");
	} else if ((key == 'n' || key == 'N') && *p->needle) {
		pager_search(p, p->searches_back == (key == 'n'));
	} else if (key == 'g' || key == KEY_HOME) {
		pager_go_to_start(p);
	} else if (key == 'G' || key == KEY_END) {
		pager_go_to_end(p);
	} else if (key == KEY_TAB && p->has_turns) {
		pager_load(p, p->subject == PAGER_HISTORY ? PAGER_CONVERSATION : PAGER_HISTORY);
	} else {
		page_lines_scroll(&p->lines, rows_to_scroll(key, (int)MAX(p->lines.rows, 2) - 1));
		pager_load_nearby(p);
	}
	return key != 'q' && key != KEY_ESCAPE && key != CONTROL('c');
}

static void describe_position(const struct pager *p, struct buf *out)
{
	const struct page_lines *lines = &p->lines;
	bool shows_start = !lines->top.line && !lines->top.offset && !p->has_older;

	if (pager_is_busy(p))
		buf_puts(out, p->loading == LOAD_MATCH ? "searching…" : "loading…");
	else if (shows_start && p->has_gap_before)
		buf_puts(out, "earlier lines are gone");
	else if (page_lines_shows_end(lines) && !p->has_newer)
		buf_puts(out, shows_start ? "all" : "end");
	else if (shows_start)
		buf_puts(out, "start");
	else
		buf_printf(out, "line %" PRId64,
		           lines->first_number + (int64_t)lines->top.line + 1);
}

static void draw_status(const struct pager *p, struct text_line *line)
{
	static const char *const SUBJECTS[] = { "history", "conversation", "diff" };
	AUTO(buf_free) struct buf left = { 0 }, keys = { 0 };

	buf_printf(&left, " %s · %s · ", p->title, SUBJECTS[p->subject]);
	describe_position(p, &left);
	if (p->has_turns)
		buf_printf(&keys, "Tab %s  ", SUBJECTS[p->subject == PAGER_HISTORY]);
	buf_puts(&keys, "/ ? search  n N next  g G ends  q leave ");
	const char *right = buf_str(&keys);
	unsigned used = text_width(buf_bytes(&left)) + 2;

	while (used + strlen(right) > line->limit && strstr(right, "  "))
		right = strstr(right, "  ") + 2;
	text_line_add_cut(line, INVERSE, buf_str(&left), line->limit);
	text_line_fill(line, INVERSE, " ", line->limit - MIN(line->limit, (unsigned)strlen(right)));
	if (used + strlen(right) <= line->limit)
		text_line_add(line, INVERSE, bytes_of(right));
	text_line_fill(line, INVERSE, " ", line->limit);
}

/* A message can be an error of several rows. */
static void draw_message(const struct pager *p, struct frame *f)
{
	unsigned count = 0;

	for (struct bytes rest = bytes_of(p->message); rest.len; count++)
		rest = bytes_skip(rest, text_wrap(rest, f->cols, true));
	for (struct bytes rest = bytes_of(p->message); rest.len; count--) {
		struct text_line *line = frame_clear_line(f, f->rows - count);
		size_t len = text_wrap(rest, f->cols, true);

		text_line_add(line, INVERSE, (struct bytes){ rest.ptr, len });
		text_line_fill(line, INVERSE, " ", f->cols);
		rest = bytes_skip(rest, len);
	}
}

void pager_draw(struct pager *p, struct frame *f)
{
	struct page_lines *lines = &p->lines;
	unsigned last = f->rows - 1;

	page_lines_resize(lines, f->cols, last);
	struct page_position row = lines->top;

	for (unsigned y = 0; y < last && lines->count && (!y || page_lines_next(lines, &row)); y++)
		styled_text_draw(&lines->items[row.line], row.offset,
		                 page_lines_row_end(lines, row), p->needle, frame_line(f, y));
	if (p->is_typing) {
		text_line_add(frame_line(f, last), BOLD, bytes_of(p->searches_back ? "?" : "/"));
		text_field_draw(&p->search, f, last, true);
	} else if (p->message) {
		draw_message(p, f);
	} else {
		draw_status(p, frame_line(f, last));
	}
	p->needs_drawing = false;
}
