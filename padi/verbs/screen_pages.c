/* screen_text and screen_history: a terminal's text in pieces that fit an agent's context.
 *
 * A position is the number of a logical line, which neither output nor a resize changes. Only a
 * line that is longer than a page is cut, and a position inside one also counts rows, so it holds
 * for one width. History and the screen are numbered as one, since lines move between them. */
#include <inttypes.h>

#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

/* A position inside a line has this bit, the row, and the low bits of the line's number. JSON keeps
 * 53 bits. */
#define POSITION_INSIDE (UINT64_C(1) << 52)
enum { POSITION_LINE_BITS = 32, POSITION_ROW_MAX = (1 << 20) - 1 };

/* Room for the note that says what was cut. */
enum { NOTE_MAX = 200 };

struct page {
	const struct screen_read *read;
	struct rendering text;
	size_t first;    /* the first row there is to show */
	size_t from, to; /* the rows on this page */
	bool truncated;  /* by its size in bytes */
};

static void page_free(struct page *p)
{
	rendering_free(&p->text);
}

/* Read up to that many lines before a line. */
static int page_open(struct page *p, struct screen_read *r, uint64_t before, uint64_t lines)
{
	const struct store_copy *copy = &r->history.copy;
	int rc = screen_read_before(r, before, lines, STOP_AT_GAP);
	bool ansi = value_bool(r->args, "ansi");
	struct render_options options = {
		.history = true,
		.viewport = r->history.reaches_screen,
		.ansi = ansi,
		.mark_dim = !ansi && !value_bool(r->args, "plain"),
	};

	p->read = r;
	if (rc < 0)
		return rc;
	rc = screen_render_rows(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
	                        &p->text);
	if (rc == 0 && screen_hides_blank_top(r->launch, copy))
		p->first = rendering_leading_blanks(&p->text);
	return rc;
}

/* The epoch changes with the width and the process, as positions are valid only for those. */
static int64_t epoch_of(const struct screen_read *r)
{
	return (int64_t)r->pid * (SCREEN_COLS_MAX + 1) + r->head.cols;
}

static size_t first_row_of(const struct rendering *text, uint64_t line)
{
	size_t low = 0, high = text->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (text->rows[middle].line < line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int64_t position_of(const struct page *p, size_t row)
{
	uint32_t line = p->text.rows[row].line;
	uint64_t number = p->read->history.copy.first_line + line;
	uint64_t inside = MIN(row - first_row_of(&p->text, line), POSITION_ROW_MAX);

	return (int64_t)(inside ? POSITION_INSIDE | inside << POSITION_LINE_BITS | (uint32_t)number
	                        : number);
}

struct position {
	uint64_t line;
	size_t row; /* within it */
};

/* Of the lines that have those low bits, it is the newest. */
static struct position decode_position(uint64_t position, const struct history_bounds *bounds)
{
	uint64_t last = bounds->screen + SCREEN_ROWS_MAX;

	if (!(position & POSITION_INSIDE))
		return (struct position){ position, 0 };
	return (struct position){ last - MIN(last, (uint32_t)(last - position)),
		                  position >> POSITION_LINE_BITS & POSITION_ROW_MAX };
}

/* 0 for a position that has left history. */
static size_t row_at(const struct page *p, struct position position)
{
	uint64_t first_line = p->read->history.copy.first_line, line = position.line - first_line;

	if (position.line < first_line)
		return 0;
	size_t start = first_row_of(&p->text, line), end = first_row_of(&p->text, line + 1);

	return MIN(start + position.row, end);
}

static bool fits(const struct page *p, size_t from, size_t max_bytes)
{
	return rendering_text(&p->text, from, p->to).len <= max_bytes;
}

/* Take rows upwards from row `to`. The first is taken whatever its size, so that paging always
 * advances. */
static void page_fill(struct page *p, size_t to, size_t max_rows, size_t max_bytes)
{
	p->to = MAX(to, p->first);
	size_t wanted = p->to - MIN(max_rows, p->to - p->first);

	p->from = p->to - (wanted < p->to);
	while (p->from > wanted && fits(p, p->from - 1, max_bytes))
		p->from--;
	p->truncated = p->from > wanted;
}

static void start_at_a_line(struct page *p)
{
	const struct render_row *rows = p->text.rows;

	if (p->from == p->first || rows[p->from - 1].line != rows[p->from].line)
		return;
	size_t next = first_row_of(&p->text, rows[p->from].line + 1);
	if (next < p->to)
		p->from = next;
}

static size_t max_bytes_of(const struct screen_read *r)
{
	return (size_t)value_int(r->args, "maxBytes", SCREEN_ANSWER_BYTES);
}

/* Append the page to text, and pack that. Rows are joined, not ended, by newlines. */
static void pack_page(const struct page *p, const char *key, struct buf *text, struct pack *out)
{
	struct bytes rows = rendering_text(&p->text, p->from, p->to);

	buf_add(text, rows.ptr, rows.len - (rows.len > 0));
	pack_text(out, key, buf_bytes(text));
	pack_int(out, "lines", (int64_t)(p->to - p->from));
	pack_bool(out, "truncated", p->truncated);
	pack_int(out, "topLine", position_of(p, p->from));
	pack_int(out, "epoch", epoch_of(p->read));
}

static int describe_text(struct screen_read *r, struct pack *out)
{
	size_t tail = (size_t)value_int(r->args, "tail", INT64_MAX), max_bytes = max_bytes_of(r);
	AUTO(page_free) struct page p = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	int rc = page_open(&p, r, UINT64_MAX, MIN(tail, STORE_HISTORY_LINES));

	if (rc < 0)
		return rc;
	page_fill(&p, p.text.used, tail, max_bytes);
	bool wants_more = !p.truncated && p.to - p.from < tail;

	screen_pack_loss(r->history.lost && (wants_more || r->history.source->is_cut), out);
	if (p.truncated || (wants_more && r->history.has_older)) {
		page_fill(&p, p.to, p.to - p.from, max_bytes - NOTE_MAX);
		start_at_a_line(&p);
		p.truncated = true;
		buf_printf(&text,
		           "[kolu: cut to the last %zu lines. For those above, call screen_history "
		           "with before=%" PRId64 " and epoch=%" PRId64 ".]\n",
		           p.to - p.from, position_of(&p, p.from), epoch_of(r));
	}
	pack_page(&p, "value", &text, out);
	screen_pack_offset_and_hash(r, out);
	return 0;
}

static int describe_history(struct screen_read *r, struct pack *out)
{
	size_t max_rows = (size_t)value_int(r->args, "max", 1), max_bytes = max_bytes_of(r);
	bool has_before = value_get(r->args, "before");
	AUTO(page_free) struct page p = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	int rc = screen_read_before(r, 0, 0, STOP_AT_GAP);

	if (rc < 0)
		return rc;
	struct position before =
	        decode_position((uint64_t)value_int(r->args, "before", 0), &r->history.copy.bounds);

	/* A line has at least a row and a byte. */
	rc = page_open(&p, r, has_before ? before.line + (before.row > 0) : UINT64_MAX,
	               MIN(max_rows, max_bytes + 1) + (before.row > 0));
	if (rc < 0)
		return rc;
	if (value_int(r->args, "epoch", epoch_of(r)) != epoch_of(r)) {
		pack_str(out, "kind", "stale");
		return 0;
	}
	page_fill(&p, has_before ? row_at(&p, before) : p.text.viewport, max_rows, max_bytes);
	start_at_a_line(&p);
	pack_str(out, "kind", "chunk");
	pack_page(&p, "chunk", &text, out);
	pack_bool(out, "exhausted", p.from == p.first && !r->history.has_older);
	screen_pack_loss(r->history.lost, out);
	return 0;
}

void verb_screen_text(struct call *call)
{
	screen_answer(call, describe_text);
}

void verb_screen_history(struct call *call)
{
	screen_answer(call, describe_history);
}
