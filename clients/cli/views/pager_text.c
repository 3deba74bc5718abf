#include "clients/cli/views/pager_text.h"

#include <inttypes.h>
#include <time.h>

#include "clients/cli/summary.h"

static struct styled_text *add_line(struct page_lines *out, struct style style, struct bytes text)
{
	struct styled_text *line = page_lines_insert(out, false, 1);

	while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\r'))
		text.len--;
	styled_text_add(line, style, text);
	return line;
}

static void add_lines(struct page_lines *out, struct style style, const char *prefix,
                      struct bytes text)
{
	while (text.len) {
		AUTO(buf_free) struct buf line = { 0 };
		struct bytes rest = bytes_take_line(&text);

		buf_puts(&line, prefix);
		buf_add(&line, rest.ptr, rest.len);
		add_line(out, style, buf_bytes(&line));
	}
}

static void add_turn_heading(value *turn, struct page_lines *out)
{
	time_t started = value_int(turn, "startedAt", 0) / 1000;
	AUTO(buf_free) struct buf text = { 0 };
	char date[32] = "";
	struct tm local;

	if (localtime_r(&started, &local))
		strftime(date, sizeof date, "%a %H:%M", &local);
	buf_printf(&text, "── turn %" PRId64 " · %s · %s", value_int(turn, "number", 0), date,
	           summary_line(value_bytes(turn, "outcome"), SIZE_MAX));
	const char *changes = summary_changes(value_get(turn, "changes"));

	if (*changes)
		buf_printf(&text, " · %s", changes);
	add_line(out, text_coloured(PLAIN, TEXT_MAGENTA), buf_bytes(&text));
}

size_t pager_text_add_turns(value *result, struct page_lines *out)
{
	value *turns = value_get(result, "turns");
	size_t last_start = 0;

	out->wraps_at_words = true;
	if (value_bool(result, "truncated"))
		add_line(out, DIM,
		         bytes_of("[earlier turns do not fit; `kolu turns --before` has them]"));
	else if (value_get(result, "lost"))
		add_line(out, DIM, bytes_of("[earlier turns are no longer kept]"));
	if (value_get(result, "unread"))
		add_line(out, DIM, bytes_of("[some turns cannot be read; `kolu turns` says why]"));
	for (size_t i = 0; i < value_count(turns); i++) {
		value *turn = value_at(turns, i);

		if (out->count)
			add_line(out, PLAIN, bytes_of(""));
		last_start = out->count;
		add_turn_heading(turn, out);
		add_lines(out, BOLD, "› ", value_bytes(turn, "prompt"));
		add_line(out, PLAIN, bytes_of(""));
		if (value_bool(turn, "unsaved"))
			add_line(out, DIM, bytes_of("[not kept, as `[history] save` was off]"));
		if (value_bool(turn, "truncated"))
			add_line(out, DIM, bytes_of("[the start of the reply is missing]"));
		add_lines(out, PLAIN, "", value_bytes(turn, "reply"));
		add_lines(out, text_coloured(PLAIN, TEXT_RED), "", value_bytes(turn, "error"));
	}
	return last_start;
}

void pager_text_add_diff(value *result, struct page_lines *out)
{
	value *changes = value_get(result, "changes"), *skipped = value_get(changes, "skipped");
	AUTO(freep) char *base = value_strdup(result, "base");
	AUTO(freep)
	char *heading = xasprintf(
	        "%s since %s", *summary_changes(changes) ? summary_changes(changes) : "no change",
	        base ? base : "its start");
	bool is_in_hunk = false;

	add_line(out, BOLD, bytes_of(heading));
	for (size_t i = 0; i < value_count(skipped); i++)
		add_lines(out, DIM,
		          "changed, but left out: ", value_bytes(value_at(skipped, i), NULL));
	for (struct bytes patch = value_bytes(result, "patch"); patch.len;) {
		struct bytes line = bytes_take_line(&patch);
		bool starts_file = bytes_start_with(line, "diff ");

		is_in_hunk = (is_in_hunk && !starts_file) || bytes_start_with(line, "@@");
		if (starts_file)
			add_line(out, PLAIN, bytes_of(""));
		add_line(out,
		         !is_in_hunk        ? (starts_file ? BOLD : DIM)
		         : *line.ptr == '+' ? text_coloured(PLAIN, TEXT_GREEN)
		         : *line.ptr == '-' ? text_coloured(PLAIN, TEXT_RED)
		         : *line.ptr == '@' ? text_coloured(PLAIN, TEXT_MAGENTA)
		                            : PLAIN,
		         line);
	}
}
