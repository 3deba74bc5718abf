#include "padi/sensors/resume/reported_line.h"

#include "padi/base/text.h"

enum {
	LAG_MS = 500,  /* how long after a command's start kaval may read the shell's report */
	LEAD_MS = 500, /* and how long before */
	SCAN_MAX = 64 * KIB,
};

/* Whether a different line came between that time and the latest report, or may have. */
static bool is_contested(const struct command_report *report, const struct store *store,
                         int64_t since)
{
	AUTO(buf_free) struct buf output = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	uint64_t from = store_output_since(store, since);

	if (from >= report->offset || report->offset - from > SCAN_MAX ||
	    !store_read_output_at(store, from, report->offset - from, &output) ||
	    strlen(buf_str(&output)) != output.len)
		return true;
	command_report_find_all(buf_str(&output), &lines);
	for (size_t i = 0; i < lines.count; i++)
		if (!streq(lines.items[i], *report->lines.items))
			return true;
	return false;
}

void reported_line_update(struct reported_line *line, const struct store *store, struct bytes image,
                          const struct screen_head *head)
{
	struct command_report *report = &line->report;
	bool is_exact;

	if (report->offset == head->metadata[SCREEN_COMMAND_LINE].offset)
		return;
	command_report_update(report, store, image, head);
	int64_t arrived_at = store_output_time(store, report->offset - 1, &is_exact);
	bool is_late = report->offset <= store->line.entered_offset;

	line->arrived_at =
	        is_late && is_exact && !is_contested(report, store, arrived_at - LAG_MS - LEAD_MS)
	                ? arrived_at
	                : 0;
	/* bash reports an empty line for one that its history leaves out, usually as a repetition.
	 */
	line->is_hidden = !*report->lines.items[0];
	if (!line->is_hidden)
		text_set(&line->text, report->lines.items[0]);
}

const char *reported_line_trusted(const struct reported_line *line, struct process process,
                                  int64_t started_at)
{
	bool is_trusted = line->arrived_at ? line->arrived_at <= started_at + LAG_MS
	                                   : command_report_trusted(&line->report, process) != NULL;

	return is_trusted ? line->text : NULL;
}

struct reported_line reported_line_dup(const struct reported_line *line)
{
	struct reported_line copy = *line;

	copy.report.lines = strv_copy(&line->report.lines);
	copy.text = xstrdup(line->text);
	return copy;
}

void reported_line_free(struct reported_line *line)
{
	strv_free(&line->report.lines);
	free(line->text);
	*line = (struct reported_line){ 0 };
}
