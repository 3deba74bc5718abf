#include "padi/sensors/agents/resume_reports.h"

enum { WINDOW_S = 60 };

/* Much output since may have cost the store the time of arrival. It then knows only a later time,
 * so a report can be found to be ahead of the clock, but not behind it. */
static bool is_timely(const struct store *store, uint64_t offset, int64_t time)
{
	bool is_exact;
	int64_t arrival = store_output_time(store, offset - 1, &is_exact) / 1000;

	return time <= arrival + WINDOW_S && (!is_exact || time >= arrival - WINDOW_S);
}

/* An equal time is no replay: programs send several reports within a second. */
static bool is_replay(const struct resume_reports *earlier, const struct resume_report *report)
{
	for (size_t i = 0; i < earlier->count; i++)
		if (earlier->items[i].pid == report->pid && earlier->items[i].time > report->time)
			return true;
	return false;
}

void resume_reports_read(const struct store *store, struct bytes lines, uint64_t after,
                         struct resume_reports *out)
{
	AUTO(resume_reports_free) struct resume_reports old = { 0 };
	AUTO(freep) char *token = xstrndup(store->resume_token, sizeof store->resume_token);
	AUTO(freep) char *copy = xstrndup((const char *)lines.ptr, lines.len);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		uint64_t offset = strtoull(line, &line, 10);
		struct resume_reports *list = offset > after ? out : &old;
		struct resume_report report;

		if (!offset || *line != ';' ||
		    osc7577_parse(bytes_of(line + 1), token, &report) < 0)
			continue;
		if (!is_timely(store, offset, report.time) || is_replay(&old, &report) ||
		    is_replay(out, &report)) {
			resume_report_free(&report);
			continue;
		}
		list->items = xgrow(list->items, list->count, sizeof report);
		list->items[list->count++] = report;
	}
}

void resume_reports_free(struct resume_reports *reports)
{
	for (size_t i = 0; i < reports->count; i++)
		resume_report_free(&reports->items[i]);
	free(reports->items);
	*reports = (struct resume_reports){ 0 };
}
