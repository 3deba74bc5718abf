/* wake_history.h: carry a terminal's history, screen and numbering over to its next process.
 *
 * What the saved screen has beyond the log is copied to the log first. kaval then gets the newest
 * history as text, the *prelude*, as it accepts no stored rows that it has not made. Lines that do
 * not fit into that stay in the log, where all readers but attached windows find them. */
#pragma once
#include "padi/log/writer.h"
#include "padi/terminal/terminal.h"

/* Zero-initialised is empty. All of it is private. */
struct wake_history {
	const struct screen_file *saved;
	struct log_source source;
	struct log_budget budget;
	bool is_logged;
	job_done *done;
	void *context;

	struct buf prelude;
	size_t settled_len; /* of its start, which is from the log */
	uint64_t line;      /* the number of the line after that */
	bool follows_gap, sends_image, is_shortened;
};
void wake_history_free(struct wake_history *h);

/* *saved, which may be empty, must last as long as *h. Damage becomes a gap, but it fails if the
 * log cannot be opened. */
void wake_history_prepare(struct wake_history *h, const struct terminal *t,
                          const struct screen_file *saved, job_done *done, void *context);
/* Add pty_spawn's arguments. The notice becomes the prelude's last line. */
void wake_history_pack(const struct wake_history *h, const char *notice, struct pack *args);
