#include "clients/cli/views/pager_source.h"

#include <ctype.h>

#include "clients/cli/views/pager_text.h"

enum { PAGE_LINES = 1000, SPARE_LINES = 7 * PAGE_LINES, NEAR_LINES = 300, TURNS_BYTES = 32 * MIB };

static padi_reply on_reply;

void pager_say(struct pager *p, const char *text)
{
	free(p->message);
	p->message = xstrdup(text);
	p->needs_drawing = true;
}

static void call(struct pager *p, int loading, enum verb_id verb, struct pack *args)
{
	padi_link_cancel(&p->place.host->padi, p);
	p->loading = loading;
	pack_str(args, "id", p->place.id);
	padi_link_call(&p->place.host->padi, verb, args, on_reply, p);
}

static void load_lines(struct pager *p, int loading, int64_t number)
{
	struct pack args = { 0 };

	pack_int(&args, "max", PAGE_LINES);
	pack_int(&args, loading == LOAD_END || loading == LOAD_OLDER ? "before" : "from", number);
	call(p, loading, VERB_LINES, &args);
}

void pager_load(struct pager *p, enum pager_subject subject)
{
	struct pack args = { 0 };

	page_lines_clear(&p->lines);
	p->subject = subject;
	p->has_older = p->has_newer = p->has_gap_before = false;
	p->match_number = -1;
	if (subject == PAGER_HISTORY) {
		load_lines(p, LOAD_END, INT64_MAX);
		return;
	}
	if (subject == PAGER_CONVERSATION)
		pack_int(&args, "maxBytes", TURNS_BYTES);
	call(p, LOAD_WHOLE, subject == PAGER_DIFF ? VERB_DIFF : VERB_TURNS, &args);
}

static int64_t end_number(const struct pager *p)
{
	return p->lines.first_number + (int64_t)p->lines.count;
}

/* Whether a line that is at most that far above the screen is still to be loaded. */
static bool lacks_older(const struct pager *p, size_t distance)
{
	return p->has_older && p->lines.top.line < distance;
}

static bool lacks_newer(const struct pager *p, size_t distance)
{
	return p->has_newer && page_lines_bottom(&p->lines).line + distance >= p->lines.count;
}

void pager_load_nearby(struct pager *p)
{
	size_t distance = p->lines.rows + NEAR_LINES;

	if (p->loading)
		return;
	if (lacks_older(p, distance))
		load_lines(p, LOAD_OLDER, p->lines.first_number);
	else if (lacks_newer(p, distance))
		load_lines(p, LOAD_NEWER, end_number(p));
}

bool pager_is_busy(const struct pager *p)
{
	if (p->loading != LOAD_OLDER && p->loading != LOAD_NEWER)
		return p->loading;
	return p->wanted_number >= 0 || lacks_older(p, p->lines.rows) ||
	       lacks_newer(p, p->lines.rows);
}

static void show_line(struct pager *p, int64_t number)
{
	struct page_lines *lines = &p->lines;
	struct page_position place = { (size_t)MAX(number - lines->first_number, 0), 0 };

	if (number == p->match_number && place.line < lines->count)
		place.offset = styled_text_find(&lines->items[place.line], 0, p->needle);
	place.offset = place.offset == SIZE_MAX ? 0 : place.offset;
	page_lines_show(lines, place, lines->rows / 3);
}

static void go_to_line(struct pager *p, int64_t number)
{
	p->wanted_number = number;
	if (p->subject == PAGER_HISTORY)
		load_lines(p, LOAD_FROM, number);
	else
		show_line(p, number);
}

void pager_go_to_start(struct pager *p)
{
	go_to_line(p, 0);
}

void pager_go_to_end(struct pager *p)
{
	if (p->subject == PAGER_HISTORY)
		load_lines(p, LOAD_END, INT64_MAX);
	else
		page_lines_show(&p->lines, (struct page_position){ SIZE_MAX, 0 }, 0);
}

static void add_page(struct pager *p, bool at_start, value *page)
{
	struct page_lines *lines = &p->lines;
	value *texts = value_get(page, "lines");
	struct styled_text *first = page_lines_insert(lines, at_start, value_count(texts));
	bool has_more = !value_bool(page, "exhausted") && value_count(texts);
	size_t kept = SPARE_LINES + 3 * (size_t)lines->rows; /* the screen, and a page each way */

	for (size_t i = 0; i < value_count(texts); i++)
		styled_text_add_ansi(&first[i], value_bytes(value_at(texts, i), NULL));
	*(at_start ? &p->has_older : &p->has_newer) = has_more;
	if (at_start)
		p->has_gap_before = value_bool(page, "outputLost");
	if (lines->count > kept) {
		page_lines_drop(lines, !at_start, lines->count - kept);
		*(at_start ? &p->has_newer : &p->has_older) = true;
	}
	/* The screen's blank rows are no part of the text. */
	while (!p->has_newer && lines->count && !lines->items[lines->count - 1].text.len)
		page_lines_drop(lines, false, 1);
}

static void on_lines(struct pager *p, int loaded, value *page)
{
	int64_t first = MIN(MAX(value_int(page, "topLine", 0), 0), INT64_MAX / 2);
	bool is_backwards = loaded == LOAD_END || loaded == LOAD_OLDER;
	bool skips_gap = loaded == LOAD_NEWER && first > end_number(p);

	if (loaded == LOAD_END || loaded == LOAD_FROM || skips_gap) {
		page_lines_clear(&p->lines);
		p->lines.first_number = first;
		p->has_older = first > 0;
		p->has_newer = p->has_gap_before = false;
	}
	add_page(p, is_backwards, page);
	if (is_backwards && value_count(value_get(page, "lines")))
		p->lines.first_number = first;
	if (skips_gap)
		pager_say(p, "Some lines before these are no longer kept.");
	if (loaded == LOAD_END)
		page_lines_show(&p->lines, (struct page_position){ SIZE_MAX, 0 }, 0);
	/* The line that was asked for may be near an end of what is loaded so far. */
	if (loaded == LOAD_FROM || (loaded == LOAD_OLDER && p->wanted_number >= 0))
		show_line(p, p->wanted_number);
	if (loaded != LOAD_FROM || !p->has_older)
		p->wanted_number = -1;
}

static void on_whole(struct pager *p, value *result)
{
	if (p->subject == PAGER_DIFF) {
		pager_text_add_diff(result, &p->lines);
		return;
	}
	p->has_turns = value_count(value_get(result, "turns"));
	if (!p->has_turns) {
		pager_load(p, PAGER_HISTORY);
		return;
	}
	size_t last_turn = pager_text_add_turns(result, &p->lines);

	page_lines_show(&p->lines, (struct page_position){ last_turn, 0 }, 0);
}

static void ask_for_match(struct pager *p, int64_t number)
{
	AUTO(buf_free) struct buf pattern = { 0 };
	struct pack args = { 0 };

	for (const char *c = p->needle; *c; c++)
		buf_printf(&pattern, "%s%c", ispunct((unsigned char)*c) ? "\\" : "", *c);
	pack_bin(&args, "pattern", buf_bytes(&pattern));
	pack_list(&args, "ids");
	pack_str(&args, NULL, p->place.id);
	pack_end(&args);
	pack_bool(&args, "ignoreCase", !needle_has_capital(p->needle));
	pack_int(&args, "max", 1);
	pack_int(&args, p->is_going_back ? "before" : "from", number);
	call(p, LOAD_MATCH, VERB_GREP, &args);
}

static void go_to_match(struct pager *p, int64_t number)
{
	if (number < 0) {
		pager_say(p, "No match.");
		return;
	}
	if (p->has_wrapped)
		pager_say(p, p->is_going_back ? "The search went on from the end."
		                              : "The search went on from the start.");
	p->match_number = number;
	go_to_line(p, number);
}

static void on_match(struct pager *p, value *result)
{
	value *match = value_at(value_get(result, "matches"), 0);

	if (match || p->has_wrapped) {
		go_to_match(p, MIN(value_int(match, "topLine", -1), INT64_MAX / 2));
		return;
	}
	p->has_wrapped = true;
	ask_for_match(p, p->is_going_back ? INT64_MAX : 0);
}

static void on_reply(void *context, struct message *reply, const struct error *err)
{
	struct pager *p = context;
	int loaded = p->loading;

	p->loading = LOAD_NOTHING;
	p->needs_drawing = true;
	if (err) {
		p->wanted_number = -1;
		pager_say(p, err->message);
		return;
	}
	if (loaded == LOAD_WHOLE)
		on_whole(p, reply->body);
	else if (loaded == LOAD_MATCH)
		on_match(p, reply->body);
	else
		on_lines(p, loaded, reply->body);
	pager_load_nearby(p);
}

/* Returns the number of the first loaded line that matches, from start on; else -1. */
static int64_t search_loaded(struct pager *p, int64_t start)
{
	int64_t count = (int64_t)p->lines.count;

	for (int64_t i = 0; i < count; i++) {
		int64_t number = p->is_going_back ? start - i : start + i;

		p->has_wrapped = number < 0 || number >= count;
		number = (number + count) % count;
		if (styled_text_find(&p->lines.items[number], 0, p->needle) != SIZE_MAX)
			return number;
	}
	return -1;
}

void pager_search(struct pager *p, bool goes_back)
{
	int64_t top = p->lines.first_number + (int64_t)p->lines.top.line;
	int64_t bottom = p->lines.first_number + (int64_t)page_lines_bottom(&p->lines).line;
	bool follows_match = p->match_number >= top && p->match_number <= bottom;
	int64_t start = follows_match ? p->match_number + (goes_back ? -1 : 1)
	                : goes_back   ? bottom
	                              : top;

	p->is_going_back = goes_back;
	p->has_wrapped = false;
	if (p->subject == PAGER_HISTORY)
		ask_for_match(p, start + goes_back);
	else
		go_to_match(p, search_loaded(p, start));
}
