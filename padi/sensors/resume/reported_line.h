/* reported_line.h: the shell's latest command line, and whether a process can have forged it.
 *
 * Usually it is believed as the only report after an Enter (launcher/command_report.h). But the
 * next Enter may come before padi looks, as when padi is down. The line is then believed if it came
 * about when the process started, and no other came shortly before it. */
#pragma once
#include "padi/sensors/launcher/command_report.h"

/* Zero-initialised is empty. */
struct reported_line {
	struct command_report report;
	char *text;         /* the latest line that was not empty; may be NULL */
	bool is_hidden;     /* the latest was empty, so text is of an earlier command */
	int64_t arrived_at; /* if it was read late and is not contested; else 0 */
};

/* image and head are from store_read_metadata. */
void reported_line_update(struct reported_line *line, const struct store *store, struct bytes image,
                          const struct screen_head *head);
/* The line, unless that process, which started at that time, can have forged it. Else NULL. */
const char *reported_line_trusted(const struct reported_line *line, struct process process,
                                  int64_t started_at);
struct reported_line reported_line_dup(const struct reported_line *line);
void reported_line_free(struct reported_line *line);
