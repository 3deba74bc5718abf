#include "padi/verbs/grep_scan.h"

#include "padi/verbs/screen_source.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"

enum { TEXT_MAX = 1000, TEXT_BEFORE_MATCH = 200 };

void grep_matches_free(struct grep_matches *m)
{
	for (size_t i = 0; i < m->count; i++)
		free(m->items[i].text);
	free(m->items);
	*m = (struct grep_matches){ 0 };
}

/* Returns 1 with *at the start of the match, 0 if there is none, or -1 if it had to stop. */
static int find(struct grep_scanner *s, struct bytes line, size_t *at)
{
	int found = 0;

	for (*at = 0; !found && *at <= line.len;)
		found = s->query->is_cancelled ? -1 : pattern_find_in_line(s->pattern, line, at);
	return found;
}

static char *excerpt(struct bytes line, size_t match)
{
	AUTO(buf_free) struct buf text = { 0 };
	size_t from = 0, to = line.len;

	if (line.len > TEXT_MAX) {
		from = utf8_whole_length(line, match - MIN(match, TEXT_BEFORE_MATCH));
		to = utf8_whole_length(line, MIN(from + TEXT_MAX, line.len));
	}
	buf_puts(&text, from ? "…" : "");
	utf8_printable(&text, (struct bytes){ line.ptr + from, to - from });
	buf_puts(&text, to < line.len ? "…" : "");
	return xstrdup(buf_str(&text));
}

void grep_matches_add(struct grep_matches *m, struct grep_match match)
{
	m->items = xgrow(m->items, m->count, sizeof match);
	m->items[m->count++] = match;
}

/* The first row of the next logical line. */
static size_t end_of_line(const struct rendering *text, size_t row)
{
	while (++row < text->count && text->rows[row].line == text->rows[row - 1].line)
		continue;
	return row;
}

static struct bytes text_of_rows(const struct rendering *text, size_t from, size_t to)
{
	struct bytes lines = rendering_text(text, from, to);

	return (struct bytes){ lines.ptr, lines.len - 1 };
}

/* The match at that offset of the text. *row is at or before its line, and moves past that. */
static struct grep_match match_at(const struct rendering *text, size_t at, size_t *row)
{
	const struct render_row *rows = text->rows;
	size_t start = *row, end;

	while (rows[end = end_of_line(text, start)].at <= at)
		start = end;
	struct bytes line = text_of_rows(text, start, end);
	struct grep_match match = { start, rows[start].line,
		                    .text = excerpt(line, at - rows[start].at) };

	/* A match at the very end belongs to the last row that has text. */
	while (rows[match.row + 1].at <= at && rows[match.row + 1].at < rows[start].at + line.len)
		match.row++;
	*row = end;
	return match;
}

static int scan_lines(struct grep_scanner *s, size_t first_row, size_t most,
                      struct grep_matches *out)
{
	const struct rendering *text = &s->text;
	bool all_at_once = pattern_keeps_to_a_line(s->pattern);

	for (size_t row = first_row, at; row < text->count && out->count < most;) {
		size_t end = all_at_once ? text->count : end_of_line(text, row);
		int found = find(s, text_of_rows(text, row, end), &at);

		if (found < 0)
			return -1;
		if (!found) {
			row = end;
			continue;
		}
		struct grep_match match = match_at(text, text->rows[row].at + at, &row);
		match.row += out->rows + 1 - first_row;
		match.top_line += s->history.copy.first_line;
		/* The screen is read whole, also where that is outside the query. */
		if (match.top_line >= s->query->from && match.top_line < s->query->before)
			grep_matches_add(out, match);
		else
			free(match.text);
	}
	out->rows += text->count - first_row;
	return 0;
}

static int fail_slow(struct error *err)
{
	return FAIL(err, ERR_RUNAWAY_PATTERN,
	            "the pattern takes too long to match; avoid a repeat inside a repeat, "
	            "as in (a+)+, or start it with literal text");
}

int grep_scan_line(struct grep_scanner *s, struct bytes line, char **text, struct error *err)
{
	size_t at;
	int found = find(s, line, &at);

	*text = found > 0 ? excerpt(line, at) : NULL;
	return found < 0 ? fail_slow(err) : 0;
}

int grep_scan(struct grep_scanner *s, size_t most, struct grep_matches *out, struct error *err)
{
	const struct store_copy *copy = &s->history.copy;
	struct render_options options = { .history = true,
		                          .viewport = s->history.reaches_screen,
		                          .join = true,
		                          .unchecked = true };
	int rc = screen_render_rows(buf_bytes(&copy->image), buf_bytes(&copy->history), options,
	                            &s->text);

	if (rc < 0)
		return log_source_explain(s->history.source, rc, err);
	out->lost |= s->history.lost;
	s->query->searched_bytes += s->text.text.len;
	pattern_repair_utf8(s->text.text.ptr, s->text.text.len);
	pattern_limit_cpu(s->pattern, GREP_CPU_MS_MAX);
	size_t blank =
	        screen_hides_blank_top(s->launch, copy) ? rendering_leading_blanks(&s->text) : 0;

	if (s->query->is_cancelled || scan_lines(s, blank, most, out) < 0)
		return fail_slow(err);
	return 0;
}

int grep_scanner_begin(struct grep_scanner *s, struct grep_query *query,
                       const struct log_source *source, enum launch_kind launch, struct error *err)
{
	s->history.source = source;
	s->query = query;
	s->launch = launch;
	s->pattern = pattern_new_for_lines(query->pattern, query->ignore_case, err);
	return s->pattern ? 0 : -1;
}

void grep_scanner_end(struct grep_scanner *s)
{
	pattern_free(s->pattern);
	s->pattern = NULL;
	log_reader_free(&s->history.reader);
}

void grep_scanner_free(struct grep_scanner *s)
{
	grep_scanner_end(s);
	history_free(&s->history);
	rendering_free(&s->text);
}
