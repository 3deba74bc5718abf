/* report_apply.h: bring a terminal's saved program up to date with one report.
 *
 * A terminal has one saved program. A report replaces it, unless the report's process descends from
 * the present owner, or is no process of that terminal. Only the owner can clear it. */
#pragma once
#include "padi/sensors/agents/osc7577.h"
#include "padi/sensors/resume/program_start.h"

/* Blocks. */
void resume_report_apply(const struct resume_report *report, const struct start_evidence *evidence,
                         struct saved_program *saved);
