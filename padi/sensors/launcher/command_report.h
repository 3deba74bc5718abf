/* command_report.h: the command line that the shell's hook last reported (OSC 633). Any output can
 * forge such a report, so it may cause a refusal or be shown to a person, but it is never run. */
#pragma once
#include "proto/lib/process.h"
#include "proto/store/reader.h"

struct command_report {
	uint64_t offset;    /* of the latest report */
	struct strv lines;  /* all reported since the Enter before it, or at least the latest */
	int64_t entered_ms; /* when that Enter came; 0 if lines may be incomplete */
};

/* Append the lines of the first few reports in some output. */
void command_report_find_all(const char *output, struct strv *lines);
/* image and head are from store_read_metadata. */
void command_report_update(struct command_report *r, const struct store *store, struct bytes image,
                           const struct screen_head *head);
/* The line, if the process cannot have forged it: it was the only report after an Enter that came
 * before the process started. Else NULL. */
const char *command_report_trusted(const struct command_report *r, struct process process);
