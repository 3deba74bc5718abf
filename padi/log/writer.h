/* writer.h: copy output and history to the logs. One thread does all of that, so a slow write holds
 * up neither the event loop nor the saving of records.
 *
 * Each copy starts where the log ends, so it can be repeated at any time, and by the next padi.
 * What the store no longer has becomes a gap. */
#pragma once
#include "padi/base/job.h"
#include "padi/db/screen_file.h"
#include "padi/log/budget.h"

void log_writer_start(void);
/* Run a job on the writer's thread, after those queued before it. */
void log_writer_run(job_work *work, job_done *done, void *context);
/* Wait for the queued jobs, and end the thread. */
void log_writer_stop(void);

struct log_copy {
	struct log_budget budget;
	enum log_amount {
		COPY_FULL_FRAMES, /* during a flood */
		COPY_OUTPUT,      /* all output, but only full frames of lines */
		COPY_ALL,         /* all output, and all lines that are settled */
		COPY_AT_REST,     /* the same, and note that no more is expected for now */
	} amount;
	bool ignores_clear; /* for a program that is being hung up on, and may erase its history */
};

/* These run on the writer's thread, and fail with a negative errno. */
int log_copy_store(struct log *log, const struct store *store, const struct log_copy *how);
/* Before a wake: copy all but the lines that a resize could take back onto the screen. If the
 * terminal was cut off (source.h), those go too, and the screen's own, so that the gap can follow
 * them. */
int log_copy_saved(struct log *log, const struct screen_file *saved, bool is_cut,
                   const struct log_budget *budget);
/* Free the memory that copies reuse. */
void log_writer_trim(void);
