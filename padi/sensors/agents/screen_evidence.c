#include "padi/sensors/agents/screen_evidence.h"

#include "padi/base/definitions.h"
#include "proto/lib/clock.h"
#include "proto/lib/rate.h"
#include "proto/store/reader.h"

/* How much raw output is searched. The ring keeps this much for an idle terminal. */
enum { SEARCHED_BYTES = 256 * KIB };
enum { REST_MIN_MS = 500, REST_MAX_MS = 30000 };

void output_start_copy(struct output_start *to, const struct output_start *from)
{
	to->offset = from->offset;
	to->stale.len = 0;
	buf_add(&to->stale, buf_bytes(&from->stale).ptr, from->stale.len);
}

/* Whether the text is in the output after an offset. Also true if that output is not available. */
static bool output_has(const struct store *store, uint64_t from, struct bytes text)
{
	AUTO(buf_free) struct buf output = { 0 };

	return store->ring.head - from > SEARCHED_BYTES ||
	       !store_read_output_at(store, from, SEARCHED_BYTES, &output) ||
	       memmem(buf_bytes(&output).ptr, output.len, text.ptr, text.len);
}

void output_start_set(struct output_start *start, uint64_t offset, struct bytes reports,
                      const struct store *store)
{
	start->offset = offset;
	start->stale.len = 0;
	while (memchr(reports.ptr, '\n', reports.len)) {
		struct bytes line = bytes_take_line(&reports);

		if (!output_has(store, offset, (struct bytes){ line.ptr, line.len - 1 }))
			buf_add(&start->stale, line.ptr, line.len);
	}
}

/* A tool that the agent runs may report too. */
static bool is_own_report(const struct screen_evidence *e, const struct osc7501_status *status)
{
	return !e->definition || !*status->app || word_in(status->app, e->definition->app) ||
	       streq(status->app, e->definition->kind);
}

static bool is_resting(const struct screen_evidence *e)
{
	return e->rest_until_ms && clock_now_ms() < e->rest_until_ms;
}

static void rest_if_slow(struct screen_evidence *e, const struct state_report *report)
{
	if (!report->is_slow)
		return;
	e->rest_ms = backoff_next_ms(e->rest_ms, REST_MIN_MS, REST_MAX_MS);
	e->rest_until_ms = clock_now_ms() + e->rest_ms;
}

/* sequence is the text of an OSC, without its introducer and terminator. */
static bool sequence_implies_turn(struct screen_evidence *e, const char *sequence)
{
	struct osc7501_status status = { 0 };

	if (starts_with(sequence, "7501;"))
		osc7501_parse(bytes_of(sequence + strlen("7501;")), bytes_of(""), &status);
	else if (e->definition && !is_resting(e) &&
	         (starts_with(sequence, "0;") || starts_with(sequence, "2;")))
		screen_rules_read_title(e->definition, sequence + 2, &status.report);
	rest_if_slow(e, &status.report);
	return status.report.implies_turn && is_own_report(e, &status);
}

/* The screen keeps only the latest title and reports, and a whole turn may pass between two polls,
 * so the raw output in (from, to] is searched. Returns the end of the last sequence that implies a
 * turn, or 0. */
static uint64_t find_turn(struct screen_evidence *e, const struct store *store, uint64_t from,
                          uint64_t to)
{
	AUTO(buf_free) struct buf output = { 0 };

	from = MAX(from, to - MIN(to, SEARCHED_BYTES));
	from = store_read_output(store, from, to - MIN(from, to), &output);
	char *start = buf_str(&output);
	for (size_t len = output.len; len;) {
		char *at = memrchr(start, '\033', len);

		len = at ? (size_t)(at - start) : 0;
		if (!at || at[1] != ']')
			continue;
		size_t text_len = strcspn(at + 2, "\a\033");
		AUTO(freep) char *sequence = xstrndup(at + 2, MIN(text_len, 4 * KIB));
		if (sequence_implies_turn(e, sequence))
			return from + len + 2 + text_len;
	}
	return 0;
}

static void read_status(struct screen_evidence *e, struct bytes image,
                        const struct screen_head *head)
{
	struct osc7501_status status = { .percent = -1 };

	if (head->metadata[SCREEN_STATUS].offset > e->start.offset)
		osc7501_parse(screen_metadata_text(image, head, SCREEN_STATUS),
		              buf_bytes(&e->start.stale), &status);
	const struct definition *named =
	        e->definition ? e->definition : definitions_find_app(status.app);

	if (named && screen_rules_is_vague(named, status.report.question))
		*status.report.question = 0;
	if (is_own_report(e, &status))
		e->status = status;
}

static bool read_title(struct screen_evidence *e, struct bytes image,
                       const struct screen_head *head)
{
	char title[LINE_SIZE] = "";

	if (head->metadata[SCREEN_TITLE].offset > e->start.offset)
		text_set_line(title, sizeof title, screen_metadata_text(image, head, SCREEN_TITLE));
	if (e->definition && !(e->title_report.is_slow && is_resting(e))) {
		e->title_report = (struct state_report){ 0 };
		screen_rules_read_title(e->definition, title, &e->title_report);
		rest_if_slow(e, &e->title_report);
	}
	bool changed = !streq(title, e->title);
	TEXT_SET_LINE(e->title, title);
	return changed;
}

/* Until the agent has enabled bracketed paste, the screen may show an earlier program's output. */
static void read_controls(struct screen_evidence *e, const struct store *store, struct bytes image,
                          const struct screen_head *head)
{
	AUTO(viewport_free) struct viewport view = { 0 };
	const struct definition *a = e->definition;
	bool needs_pastes = !a || a->awaits_paste_mode;
	bool is_drawing = !needs_pastes || head->modes & SCREEN_BRACKETED_PASTE;

	if (!e->has_keyboard && is_drawing)
		e->has_keyboard = needs_pastes
		                          ? output_has(store, e->start.offset, bytes_of("2004h"))
		                          : e->offset > e->start.offset;
	if (!a || (e->controls.is_slow && is_resting(e)))
		return;
	e->controls = (struct state_report){ 0 };
	if (a->screen.count && e->has_keyboard && is_drawing && viewport_open(image, &view) == 0)
		screen_rules_read_controls(a, &view, &e->controls);
	rest_if_slow(e, &e->controls);
	bool has_drawn = e->has_keyboard &&
	                 (*e->title || e->controls.state || e->turn_offset || !a->needs_polling);

	/* An agent that sends OSC 7501 reports sends the first only once it has started. */
	e->starting = (e->controls.is_loading && !e->turn_offset) || (!a->app && !has_drawn);
}

int screen_evidence_view(const struct store *store, struct viewport *out)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	int rc = store_read(store, 0, &copy);

	return rc < 0 ? rc : viewport_open(buf_bytes(&copy.image), out);
}

struct box_report screen_evidence_box(const struct definition *definition,
                                      const struct store *store)
{
	AUTO(viewport_free) struct viewport view = { 0 };

	return screen_evidence_view(store, &view) < 0
	               ? (struct box_report){ .box = AGENT_BOX_UNKNOWN }
	               : screen_rules_read_box(definition, &view);
}

char *screen_evidence_reply(const struct definition *definition, const struct store *store,
                            bool *is_cut)
{
	AUTO(viewport_free) struct viewport view = { 0 };

	if (screen_evidence_view(store, &view) < 0 ||
	    (!view.is_alternate && !pattern_rules_have(&definition->screen, RULE_REPLY)))
		return NULL;
	return screen_rules_read_reply(definition, &view, is_cut);
}

static const struct state_report *main_report(const struct screen_evidence *e)
{
	return e->status.report.state  ? &e->status.report
	       : e->title_report.state ? &e->title_report
	                               : &e->controls;
}

static unsigned track_turn(struct screen_evidence *e, const struct store *store,
                           const struct screen_head *head, enum agent_state before)
{
	const struct state_report *report = main_report(e);
	uint64_t offset = report == &e->controls       ? e->offset
	                  : report == &e->title_report ? head->metadata[SCREEN_TITLE].offset
	                                               : head->metadata[SCREEN_STATUS].offset;

	if (report == &e->controls ? report->state == before : offset == e->signal_offset)
		return 0;
	uint64_t from = MAX(e->signal_offset, e->start.offset);
	uint64_t turn = report->implies_turn ? offset : find_turn(e, store, from, offset);
	e->signal_offset = offset;
	e->turn_offset = MAX(e->turn_offset, turn);
	return SCREEN_EVIDENCE_SIGNAL |
	       (turn && (!before || before == AGENT_WAITING) ? SCREEN_EVIDENCE_TURN : 0);
}

unsigned screen_evidence_poll(struct screen_evidence *e, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t generation = store->generation;
	bool needs_cells = e->definition && e->definition->screen.count;
	struct screen_head head;

	if (e->offset && generation == e->generation && (!e->has_skipped || is_resting(e)))
		return 0;
	int rc = needs_cells ? store_read(store, 0, &copy)
	                     : store_read_metadata(store, &copy, &head);
	if (rc < 0 || screen_head_read(buf_bytes(&copy.image), &head) < 0)
		return 0;
	struct bytes image = buf_bytes(&copy.image);
	enum agent_state before = main_report(e)->state;

	e->generation = generation;
	e->has_skipped = is_resting(e);
	e->offset = copy.offset;
	read_status(e, image, &head);
	bool retitled = read_title(e, image, &head);
	read_controls(e, store, image, &head);
	if (!e->title_report.is_slow && !e->controls.is_slow && !is_resting(e))
		e->rest_ms = e->rest_until_ms = 0;
	bool has_named = e->definition &&
	                 reported_conversation_update(&e->conversation, e->definition, e->pid,
	                                              e->start.offset, store, image, &head);

	return track_turn(e, store, &head, before) |
	       (has_named || (retitled && e->definition && e->definition->needs_polling)
	                ? SCREEN_EVIDENCE_SIGNAL
	                : 0);
}
