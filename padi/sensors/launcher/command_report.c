#include "padi/sensors/launcher/command_report.h"

#include "padi/base/boot.h"
#include "padi/base/cmdline_quoting.h"
#include "proto/lib/clock.h"

enum {
	SCAN_MAX = 64 * KIB,
	LINES_MAX = 16,
	TICK_MS = 10, /* a process's start time is rounded down to this */
};

void command_report_find_all(const char *output, struct strv *lines)
{
	static const char START[] = "\33]633;E;";

	while (lines->count < LINES_MAX && (output = strstr(output, START))) {
		output += strlen(START);
		struct bytes text = { (const uint8_t *)output, strcspn(output, ";\a\33") };

		strv_take(lines, cmdline_from_mark(text));
	}
}

void command_report_update(struct command_report *r, const struct store *store, struct bytes image,
                           const struct screen_head *head)
{
	uint64_t offset = head->metadata[SCREEN_COMMAND_LINE].offset,
	         from = store->line.entered_offset;
	int64_t entered_ms = store->line.entered_ms;
	AUTO(buf_free) struct buf output = { 0 };

	if (offset == r->offset)
		return;
	r->offset = offset;
	strv_free(&r->lines);
	if (entered_ms && from < offset &&
	    store_read_output_at(store, from, MIN(offset - from, SCAN_MAX), &output))
		command_report_find_all(buf_str(&output), &r->lines);
	bool is_whole = r->lines.count && strlen(buf_str(&output)) == offset - from;

	r->entered_ms = is_whole ? entered_ms : 0;
	if (!is_whole)
		strv_take(&r->lines, cmdline_from_mark(screen_metadata_text(image, head,
		                                                            SCREEN_COMMAND_LINE)));
}

const char *command_report_trusted(const struct command_report *r, struct process process)
{
	bool came_before = clock_now_ms() - r->entered_ms + 2 * TICK_MS >= boot_age_ms(process);

	return r->entered_ms && r->lines.count == 1 && came_before ? r->lines.items[0] : NULL;
}
