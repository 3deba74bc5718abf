/* screen_lines: a page of logical lines on either side of a line's number. History and the screen
 * are numbered as one. */
#include "padi/verbs/handlers.h"
#include "padi/verbs/screen_source.h"

enum { PAGE_BYTES = 256 * KIB };

/* Whole lines, each ended by a newline, and the numbers [first, end) that they have. */
struct lines {
	struct bytes text;
	uint64_t first, end;
};

static struct bytes take_first(struct lines *l)
{
	struct bytes line = bytes_take_line(&l->text);

	line.len--;
	l->first++;
	return line;
}

static void drop_last(struct lines *l)
{
	const uint8_t *newline = memrchr(l->text.ptr, '\n', l->text.len - 1);

	l->text.len = newline ? (size_t)(newline + 1 - l->text.ptr) : 0;
	l->end--;
}

/* A single line is never too large, so that paging always advances. */
static bool is_too_large(const struct lines *l, uint64_t max)
{
	return l->end - l->first > (l->text.len > PAGE_BYTES ? 1 : max);
}

/* All that was read. *out borrows from text. */
static int render(const struct screen_read *r, struct buf *text, struct lines *out)
{
	const struct store_copy *copy = &r->history.copy;
	/* With a tail, the blank rows at the bottom of the screen are left out. */
	struct render_options options = { .history = true,
		                          .viewport = r->history.reaches_screen,
		                          .ansi = true,
		                          .join = true,
		                          .tail = r->is_active ? 0 : SIZE_MAX };
	size_t count;
	int rc = screen_render(buf_bytes(&copy->image), buf_bytes(&copy->history), options, text,
	                       &count);

	if (rc < 0)
		return rc;
	*out = (struct lines){ buf_bytes(text), copy->first_line, copy->first_line + count };
	while (screen_hides_blank_top(r->launch, copy) && out->text.len && *out->text.ptr == '\n')
		take_first(out);
	return 0;
}

static int describe_lines(struct screen_read *r, struct pack *out)
{
	struct history *h = &r->history;
	bool is_backwards = value_get(r->args, "before");
	uint64_t from = is_backwards ? 0 : (uint64_t)value_int(r->args, "from", 0);
	uint64_t before = (uint64_t)value_int(r->args, "before", INT64_MAX);
	uint64_t max = (uint64_t)value_int(r->args, "max", 1);
	AUTO(buf_free) struct buf text = { 0 };
	struct lines all;
	int rc = is_backwards ? history_read_before(h, before, max, PAGE_BYTES, STOP_AT_GAP)
	                      : history_read_from(h, from, UINT64_MAX, PAGE_BYTES);

	if (rc < 0 || (rc = render(r, &text, &all)) < 0)
		return rc;
	struct lines page = all;

	while (page.text.len && page.first < from)
		take_first(&page);
	while (page.text.len && (page.end > before || (!is_backwards && is_too_large(&page, max))))
		drop_last(&page);
	while (is_too_large(&page, max))
		take_first(&page);
	bool is_exhausted = is_backwards ? !h->has_older && page.first == all.first
	                                 : h->reaches_screen && page.end == all.end;
	bool is_lost =
	        is_backwards ? h->copy.first_line > h->copy.bounds.cleared : h->source->is_cut;

	pack_int(out, "topLine", (int64_t)page.first);
	pack_int(out, "screenLine", (int64_t)h->copy.bounds.screen);
	pack_bool(out, "exhausted", is_exhausted);
	screen_pack_loss(is_exhausted && is_lost, out);
	pack_list(out, "lines");
	while (page.text.len)
		pack_text(out, NULL, take_first(&page));
	pack_end(out);
	return 0;
}

void verb_screen_lines(struct call *call)
{
	screen_answer(call, describe_lines);
}
