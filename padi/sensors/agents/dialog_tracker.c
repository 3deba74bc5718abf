#include "padi/sensors/agents/dialog_tracker.h"

#include <inttypes.h>
#include <stdio.h>

#include "padi/sensors/agents/dialog_choices.h"
#include "padi/sensors/agents/transcript_text_match.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"

enum { REDRAW_MS = 5000, SETTLING_MS = 2000 };

/* Of several tool calls at once, the files name the last while the dialog asks about the first. So
 * their question counts only if the dialog shows its subject. Otherwise a permission is given in
 * full, as "Run this command?" alone would be answered blind. */
static void choose_question(const struct dialog_evidence *e, struct dialog *d)
{
	AUTO(buf_free) struct buf letters = { 0 };
	bool is_permission = starts_with(e->question, "approve ");
	const char *subject = strstr(e->question, ": ");

	text_match_letters(bytes_of(d->text), &letters);
	/* Grok has a short command only in its choices. */
	for (int i = 0; is_permission && i < d->count; i++)
		text_match_letters(bytes_of(d->choices[i].label), &letters);
	if (subject && strrchr(subject, '/') && !strchr(subject + 2, ' '))
		subject = strrchr(subject, '/'); /* a path may be shown from another folder */
	AUTO(freep) char *asked = subject ? xstrndup(subject, strcspn(subject, "(")) : NULL;

	if (!*d->text || (is_permission && e->is_reported) || text_match_screen(&letters, asked, 1))
		TEXT_SET_LINE(d->question, e->question);
	else if (is_permission || (!*e->question && dialog_find_yes(d) >= 0))
		TEXT_SET_LINE(d->question, d->text);
}

static void make_id(struct dialog_tracker *d, const struct dialog_evidence *e,
                    const struct store *store, struct dialog *dialog)
{
	unsigned attempt = 0;

	do {
		AUTO(freep)
		char *parts = xasprintf("%d %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRIu64 " %u",
		                        e->process.pid, e->process.start_ticks, e->signal,
		                        store->line.entered_ms, dialog->hash, attempt++);

		snprintf(dialog->id, sizeof dialog->id, "%012" PRIx64,
		         hash_bytes(bytes_of(parts)) >> 16);
	} while (streq(dialog->id, d->last_id));
	memcpy(d->last_id, dialog->id, sizeof d->last_id);
}

void dialog_tracker_update(struct dialog_tracker *d, const struct dialog_evidence *e,
                           const struct store *store)
{
	const uint64_t *counts = store->input.state.counts;
	uint64_t inputs = counts[INPUT_HUMAN] + counts[INPUT_SCRIPT];
	bool is_resized = e->view && (e->view->cols != d->cols || e->view->rows != d->rows);
	struct dialog now = { .selected = -1 };

	if (e->view)
		dialog_read(e->definition, e->view, &now);
	choose_question(e, &now);
	if (!now.count)
		now.hash = hash_bytes(bytes_of(now.question));
	if (is_resized && d->dialog) {
		d->inputs_at_resize = inputs + 1;
		d->resized_ms = clock_now_ms();
	}
	/* A program redraws some time after a resize, and may then show less of the same dialog. */
	bool is_rewrapped = d->inputs_at_resize == inputs + 1 && e->signal == d->signal &&
	                    clock_now_ms() - d->resized_ms < REDRAW_MS;
	/* Gemini CLI lays a tall dialog out again just after it has first drawn it. */
	bool is_settling = d->dialog && inputs == d->inputs && e->signal == d->signal &&
	                   clock_now_ms() - d->dialog->shown_ms < SETTLING_MS;
	bool is_same = d->dialog && (now.hash == d->dialog->hash || is_rewrapped || is_settling) &&
	               (e->signal == d->signal || inputs == d->inputs);

	now.shown_ms = is_same ? d->dialog->shown_ms : clock_now_ms();
	if (is_same)
		memcpy(now.id, d->dialog->id, sizeof now.id);
	else
		make_id(d, e, store, &now);
	if (!d->dialog)
		d->dialog = xcalloc(1, sizeof *d->dialog);
	*d->dialog = now;
	if (!is_same || e->signal != d->signal)
		d->inputs = inputs;
	d->signal = e->signal;
	d->cols = e->view ? e->view->cols : 0;
	d->rows = e->view ? e->view->rows : 0;
}

void dialog_tracker_clear(struct dialog_tracker *d)
{
	free(d->dialog);
	d->dialog = NULL;
	d->inputs_at_resize = 0;
}
