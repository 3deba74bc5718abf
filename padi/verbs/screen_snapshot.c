/* screen_snapshot and screen_scrollback: a terminal's text, in large pieces. */
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

enum { PAGE_BYTES = 512 * KIB, PAGE_LINES = 100000 };

struct rendered {
	struct buf text;
	size_t lines;
};

static void rendered_free(struct rendered *t)
{
	buf_free(&t->text);
}

/* Replaces what *out held. */
static int render(const struct screen_read *r, struct render_options options, struct rendered *out)
{
	const struct store_copy *copy = &r->history.copy;

	out->text.len = 0;
	int rc = screen_render(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
	                       &out->text, &out->lines);
	bool hides = rc == 0 && options.history && screen_hides_blank_top(r->launch, copy);
	size_t blank = hides ? strspn(buf_str(&out->text), "\n") : 0;

	buf_drop(&out->text, blank);
	out->lines -= blank;
	return rc;
}

/* Lines are joined, not ended, by newlines. */
static void pack_rendered(const struct rendered *t, struct pack *out)
{
	pack_text(out, "text",
	          (struct bytes){ buf_bytes(&t->text).ptr, t->text.len - (t->text.len > 0) });
	pack_int(out, "lines", (int64_t)t->lines);
}

/* The newest text in one piece, which has at most STORE_HISTORY_LINES of history. */
static int describe_newest(struct screen_read *r, struct render_options options, struct pack *out)
{
	size_t wanted = options.tail ? MIN(options.tail, STORE_HISTORY_LINES) : STORE_HISTORY_LINES;
	AUTO(rendered_free) struct rendered text = { 0 };
	int rc = screen_read_before(r, UINT64_MAX, options.history ? wanted : 0, CROSS_GAPS);

	if (rc < 0 || (rc = render(r, options, &text)) < 0)
		return rc;
	bool wants_more = options.history && (!options.tail || text.lines < options.tail);

	pack_rendered(&text, out);
	if (wants_more && r->history.has_older)
		pack_bool(out, "truncated", true);
	screen_pack_loss(r->history.lost && (wants_more || r->history.source->is_cut), out);
	return 0;
}

static int describe_snapshot(struct screen_read *r, struct pack *out)
{
	struct render_options options = {
		.history = !value_bool(r->args, "viewport"),
		.viewport = true,
		.ansi = value_bool(r->args, "ansi"),
		.join = value_bool(r->args, "join"),
		.tail = (size_t)value_int(r->args, "tail", 0),
	};
	int rc = describe_newest(r, options, out);

	if (rc < 0)
		return rc;
	pack_int(out, "cols", r->head.cols);
	pack_int(out, "rows", r->head.rows);
	pack_map(out, "cursor");
	pack_int(out, "x", r->head.cursor_x);
	pack_int(out, "y", r->head.cursor_y);
	pack_end(out);
	screen_pack_offset_and_hash(r, out);
	return 0;
}

/* Go back a page at a time, to the one in which the last options.tail rows start. *to_out gets the
 * end of the history as it was at first. */
static int find_first_page(struct screen_read *r, struct render_options options, uint64_t *to_out,
                           struct rendered *out)
{
	struct history *h = &r->history;

	for (uint64_t before = *to_out;; before = h->copy.first_line) {
		int rc = history_read_before(h, before, MIN(options.tail, PAGE_LINES), PAGE_BYTES,
		                             STOP_AT_GAP);

		if (rc < 0 || (rc = render(r, options, out)) < 0)
			return rc;
		*to_out = MIN(*to_out, h->copy.bounds.screen + 1);
		if (out->lines >= options.tail || !h->has_older)
			return 0;
		options.tail -= out->lines;
	}
}

static int describe_page(struct screen_read *r, struct render_options options, struct pack *out)
{
	struct history *h = &r->history;
	uint64_t to = (uint64_t)value_int(r->args, "to", INT64_MAX);
	AUTO(rendered_free) struct rendered text = { 0 };
	int rc;

	if (options.tail)
		rc = find_first_page(r, options, &to, &text);
	else if ((rc = history_read_from(h, (uint64_t)value_int(r->args, "from", 0), to,
	                                 PAGE_BYTES)) == 0)
		rc = render(r, options, &text);
	if (rc < 0)
		return rc;
	to = MIN(to, h->copy.bounds.screen + 1);
	pack_rendered(&text, out);
	if (!h->reaches_screen && h->copy.end_line < to) {
		pack_int(out, "next", (int64_t)h->copy.end_line);
		pack_int(out, "to", (int64_t)to);
	}
	screen_pack_loss(h->lost, out);
	return 0;
}

static int describe_scrollback(struct screen_read *r, struct pack *out)
{
	struct render_options options = { .history = true,
		                          .ansi = true,
		                          .tail = (size_t)value_int(r->args, "lines", 0) };

	return value_get(r->args, "from") ? describe_page(r, options, out)
	                                  : describe_newest(r, options, out);
}

void verb_snapshot(struct call *call)
{
	screen_answer(call, describe_snapshot);
}

void verb_scrollback(struct call *call)
{
	screen_answer(call, describe_scrollback);
}
