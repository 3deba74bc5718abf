#include "padi/sensors/agents/screen_evidence.h"

#include "proto/store/reader.h"

/* How much raw output is searched: what the ring keeps of an idle terminal. */
enum { TRAIL_BYTES = 256 * KIB };

void floor_copy(struct floor *to, const struct floor *from)
{
	to->offset = from->offset;
	to->reports.len = 0;
	buf_add(&to->reports, buf_bytes(&from->reports).ptr, from->reports.len);
}

/* Whether text has been output since an offset, or may have been. */
static bool trail_has(const struct store *store, uint64_t from, struct bytes text)
{
	AUTO(buf_free) struct buf trail = { 0 };

	return store->ring.head - from > TRAIL_BYTES ||
	       store_read_output(store, from, TRAIL_BYTES, &trail) != from ||
	       memmem(buf_bytes(&trail).ptr, trail.len, text.ptr, text.len);
}

void floor_sift(struct floor *floor, struct bytes reports, const struct store *store)
{
	floor->reports.len = 0;
	for (const uint8_t *end; (end = memchr(reports.ptr, '\n', reports.len));) {
		struct bytes line = { reports.ptr, (size_t)(end - reports.ptr) };

		if (!trail_has(store, floor->offset, line))
			buf_add(&floor->reports, line.ptr, line.len + 1);
		reports = bytes_skip(reports, line.len + 1);
	}
}

/* sequence is what follows an OSC's introducer, up to its end. */
static bool is_of_a_turn(const struct screen_evidence *w, const char *sequence)
{
	struct status status = { 0 };

	if (starts_with(sequence, "7501;"))
		status_read(bytes_of(sequence + strlen("7501;")), bytes_of(""), &status);
	else if (w->adapter && w->adapter->read_title &&
	         (starts_with(sequence, "0;") || starts_with(sequence, "2;")))
		w->adapter->read_title(sequence + 2, &status.sign);
	return status.sign.of_a_turn &&
	       (!w->adapter || !*status.app || streq(status.app, w->adapter->kind));
}

/* The screen keeps only the last word, and a whole turn may lie between two looks. Returns the end
 * of the last signal of a turn in (from, to], or 0. */
static uint64_t find_turn(const struct screen_evidence *w, const struct store *store, uint64_t from,
                          uint64_t to)
{
	AUTO(buf_free) struct buf trail = { 0 };

	from = MAX(from, to - MIN(to, TRAIL_BYTES));
	from = store_read_output(store, from, to - MIN(from, to), &trail);
	char *start = buf_str(&trail);
	for (size_t len = trail.len; len;) {
		char *at = memrchr(start, '\033', len);

		len = at ? (size_t)(at - start) : 0;
		if (!at || at[1] != ']')
			continue;
		size_t text_len = strcspn(at + 2, "\a\033");
		AUTO(freep) char *sequence = xstrndup(at + 2, MIN(text_len, 4 * KIB));
		if (is_of_a_turn(w, sequence))
			return from + len + 2 + text_len;
	}
	return 0;
}

static void read_status(struct screen_evidence *w, struct bytes image,
                        const struct screen_head *head)
{
	struct status status = { .percent = -1 };

	if (head->said[SCREEN_STATUS].offset > w->floor.offset)
		status_read(screen_said_text(image, head, SCREEN_STATUS),
		            buf_bytes(&w->floor.reports), &status);
	/* A tool that the agent runs may report too. */
	if (!w->adapter || !*status.app || streq(status.app, w->adapter->kind))
		w->evidence.status = status;
}

static bool read_title(struct screen_evidence *w, struct bytes image,
                       const struct screen_head *head)
{
	char title[LINE_SIZE] = "";

	if (head->said[SCREEN_TITLE].offset > w->floor.offset)
		line_set(title, sizeof title, screen_said_text(image, head, SCREEN_TITLE));
	w->evidence.title = (struct sign){ 0 };
	if (w->adapter && w->adapter->read_title)
		w->adapter->read_title(title, &w->evidence.title);
	bool changed = !streq(title, w->title);
	LINE_SET(w->title, title);
	return changed;
}

/* Until it has taken the keyboard, the screen may be an earlier program's. */
static void read_controls(struct screen_evidence *w, const struct store *store, struct bytes image,
                          const struct screen_head *head)
{
	struct evidence *e = &w->evidence;
	AUTO(view_free) struct view view = { 0 };
	bool takes_pastes = head->modes & SCREEN_BRACKETED_PASTE;

	if (!e->has_keyboard && takes_pastes)
		e->has_keyboard = trail_has(store, w->floor.offset, bytes_of("2004h"));
	e->controls = (struct sign){ 0 };
	if (!w->adapter || !w->adapter->read_controls)
		return;
	if (e->has_keyboard && takes_pastes && view_open(image, &view) == 0)
		w->adapter->read_controls(&view, &e->controls);
	if (e->controls.is_loading && !w->turn_offset) {
		e->starting = true;
		return;
	}
	/* One that reports its state says for itself when it has started. */
	e->starting = (w->adapter->read_title || w->adapter->unannounced) &&
	              (!e->has_keyboard || (!*w->title && !e->controls.state && !w->turn_offset));
}

enum agent_box screen_evidence_box(const struct adapter *adapter, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	AUTO(view_free) struct view view = { 0 };

	if (store_read(store, 0, &copy) < 0 || view_open(buf_bytes(&copy.image), &view) < 0)
		return AGENT_BOX_UNKNOWN;
	return adapter->box(&view);
}

static const struct sign *leading_sign(const struct evidence *e)
{
	return e->status.sign.state ? &e->status.sign : e->title.state ? &e->title : &e->controls;
}

static unsigned follow_turn(struct screen_evidence *w, const struct store *store,
                            const struct screen_head *head, const struct evidence *before)
{
	const struct evidence *e = &w->evidence;
	const struct sign *sign = leading_sign(e), *was = leading_sign(before);
	uint64_t offset = sign == &e->controls ? w->offset
	                  : sign == &e->title  ? head->said[SCREEN_TITLE].offset
	                                       : head->said[SCREEN_STATUS].offset;

	if (sign == &e->controls ? sign->state == was->state : offset == w->signal_offset)
		return 0;
	uint64_t turn = sign->of_a_turn ? offset
	                                : find_turn(w, store,
	                                            MAX(w->signal_offset, w->floor.offset), offset);
	w->signal_offset = offset;
	w->turn_offset = MAX(w->turn_offset, turn);
	return SCREEN_EVIDENCE_SIGNAL |
	       (turn && (!was->state || was->state == AGENT_WAITING) ? SCREEN_EVIDENCE_TURN : 0);
}

unsigned screen_evidence_look(struct screen_evidence *w, const struct store *store)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	uint64_t generation = store->generation;
	bool whole = w->adapter && w->adapter->read_controls;
	struct screen_head head;

	if ((w->offset && generation == w->generation) ||
	    (whole ? store_read(store, 0, &copy) : store_read_said(store, &copy, &head)) < 0 ||
	    screen_head_read(buf_bytes(&copy.image), &head) < 0)
		return 0;
	struct bytes image = buf_bytes(&copy.image);
	struct evidence before = w->evidence;

	w->generation = generation;
	w->offset = copy.offset;
	read_status(w, image, &head);
	bool retitled = read_title(w, image, &head);
	read_controls(w, store, image, &head);
	return follow_turn(w, store, &head, &before) |
	       (retitled && w->adapter && w->adapter->unannounced ? SCREEN_EVIDENCE_SIGNAL : 0);
}
