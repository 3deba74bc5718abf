/* resume_reports.h: take the OSC 7577 reports that are authentic and fresh out of a screen store.
 */
#pragma once
#include "padi/sensors/agents/osc7577.h"
#include "proto/store/reader.h"

/* Oldest first. Zero-initialised is empty. */
struct resume_reports {
	struct resume_report *items;
	size_t count;
};

/* Append those that ended after that output offset. lines is the store's SCREEN_RESUME text. A
 * report's time is compared with when kaval read it, so it makes no difference if padi is late. */
void resume_reports_read(const struct store *store, struct bytes lines, uint64_t after,
                         struct resume_reports *out);
void resume_reports_free(struct resume_reports *reports);
