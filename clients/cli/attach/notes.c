/* What a session (state.h) draws over a terminal, and its notifications. */
#include "clients/cli/attach/state.h"
#include "clients/cli/viewer/picture.h"
#include "clients/cli/views/pager_source.h"
#include "proto/lib/clock.h"

enum { NOTICE_MS = 1500, NOTICE_MS_PER_BYTE = 40, NOTICE_MAX_MS = 8000 };

void notes_tell(struct session *s, const char *text)
{
	if (s->shows == SHOWS_FLEET) {
		fleet_view_say(&s->view, true, text);
		return;
	}
	if (s->shows == SHOWS_PAGER) {
		pager_say(&s->pager, text);
		return;
	}
	char *both = xasprintf("%s%s%s", s->notice ? s->notice : "", s->notice ? " · " : "", text);

	free(s->notice);
	s->notice = both;
	s->notice_until_ms =
	        clock_now_ms() +
	        MIN(NOTICE_MS + NOTICE_MS_PER_BYTE * (int64_t)strlen(both), NOTICE_MAX_MS);
}

void notes_dismiss(struct session *s)
{
	s->shows_help = false;
	free(s->notice);
	s->notice = NULL;
}

static void add_wrapped(struct strv *rows, const char *text, unsigned cols)
{
	for (struct bytes rest = bytes_of(text); rest.len;) {
		size_t len = text_wrap(rest, cols, true);

		strv_take(rows, xstrndup((const char *)rest.ptr, len));
		rest = bytes_skip(rest, len);
	}
}

/* As many to a row as fit. */
static void add_items(struct strv *rows, const char *const *items, unsigned cols)
{
	AUTO(buf_free) struct buf row = { 0 };

	for (; *items; items++) {
		if (row.len &&
		    text_width(buf_bytes(&row)) + 3 + text_width(bytes_of(*items)) > cols) {
			strv_add(rows, buf_str(&row));
			row.len = 0;
		}
		buf_printf(&row, "%s%s", row.len ? "   " : "", *items);
	}
	strv_add(rows, buf_str(&row));
}

static void add_identity(const struct session *s, struct strv *rows)
{
	const struct overview *o = host_last_known(s->current.host, s->current.id);
	AUTO(freep) struct place *needing = NULL;
	size_t count = fleet_needing_person(&s->fleet, &needing), others = 0;
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < count; i++)
		others += !streq(needing[i].id, s->current.id);
	buf_printf(&text, "%s: %s%s%.8s", s->current.host->name, o ? o->label : "", o ? " · " : "",
	           s->current.id);
	if (s->is_current_read_only)
		buf_puts(&text, " · read-only");
	if (others)
		buf_printf(&text, " · %zu other%s you", others, others == 1 ? " needs" : "s need");
	if (o && *o->branch)
		buf_printf(&text, " · %s·%s", o->repository, o->branch);
	strv_add(rows, buf_str(&text));
}

static void add_keys(const struct session *s, struct strv *rows, unsigned cols)
{
	AUTO(freep) char *title = xasprintf("Press %s, and then:", s->key_name);
	AUTO(freep) char *itself = xasprintf("%-8s type that key", s->key_name);

	if (!s->shows_help) {
		add_items(rows,
		          WORDS("d detach", "s fleet", "a needs you", "n p l switch", "c shell",
		                "[ history", "? help"),
		          cols);
		return;
	}
	strv_add(rows, title);
	for (const char *const *row = WORDS(
	             "d        detach; everything runs on", "s Space  the fleet view",
	             "a        the next that needs you", "n p      the next, the previous terminal",
	             "l        the one that you used last",
	             "c        a new shell in this directory",
	             "[        the history or conversation", itself);
	     *row; row++)
		strv_add(rows, *row);
}

static void describe_note(const struct session *s, struct strv *rows)
{
	unsigned cols = MAX(s->window.cols, 3) - 2;
	const char *waiting = s->stream.wait_text;

	if (s->notice)
		add_wrapped(rows, s->notice, cols);
	if (waiting) {
		AUTO(freep) char *name = fleet_describe(&s->fleet, &s->current);
		AUTO(buf_free) struct buf text = { 0 };

		buf_printf(&text, "kolu: %s", waiting);
		if (!s->stream.attached_once && s->has_switched)
			buf_printf(&text, " (%s)", name);
		if (s->keys.key.code)
			buf_printf(&text, "; %s d detaches", s->key_name);
		add_wrapped(rows, buf_str(&text), cols);
	}
	if (s->shows_help || (s->keys.is_pending && clock_now_ms() >= s->hint_due_ms)) {
		add_identity(s, rows);
		add_keys(s, rows, cols);
	}
}

static void draw_note(struct session *s)
{
	struct window *w = &s->window;
	AUTO(strv_free) struct strv rows = { 0 };
	bool awaits_picture = !s->stream.has_shown_output && !s->stream.wait_text;

	if (!s->stream.is_ending && !awaits_picture)
		describe_note(s, &rows);
	bool is_resized = w->cols != s->note_cols || w->rows != s->note_rows;

	if (!s->is_leaving)
		stream_set_covered(&s->stream, rows.count);
	if (!s->stream.is_covered)
		strv_free(&rows);
	if (rows.count && (is_resized || !w->covered_rows || !strv_same(&rows, &s->note)))
		picture_cover(w, &rows);
	strv_free(&s->note);
	s->note = rows;
	rows = (struct strv){ 0 };
	s->note_cols = w->cols;
	s->note_rows = w->rows;
}

static void send_notification(struct session *s)
{
	struct place first;
	size_t count = alerts_take(&s->alerts, &s->fleet,
	                           s->shows == SHOWS_TERMINAL ? &s->current : NULL, &first);

	if (!count || !s->options.notifies || session_is_invisible(s))
		return;
	const struct overview *o = place_find(&first);
	AUTO(freep) char *name = fleet_describe(&s->fleet, &first);
	AUTO(buf_free) struct buf title = { 0 };

	buf_printf(&title, "%s %s", name, shown_state_name(o->state));
	if (count > 1)
		buf_printf(&title, ", and %zu more", count - 1);
	window_notify(&s->window, buf_str(&title), o->detail);
}

void notes_step(struct session *s)
{
	send_notification(s);
	if (s->shows != SHOWS_FLEET && s->view.is_failure) {
		notes_tell(s, s->view.message);
		fleet_view_say(&s->view, false, NULL);
	}
	if (s->shows != SHOWS_TERMINAL)
		return;
	if (s->stream.may_have_lost_keys)
		notes_tell(s, "kolu: your last keys may have been lost");
	s->stream.may_have_lost_keys = false;
	/* Its time starts once there is a picture to draw it over. */
	if (s->notice && !s->stream.has_shown_output)
		s->notice_until_ms = MAX(s->notice_until_ms, clock_now_ms() + NOTICE_MS);
	if (s->notice && clock_now_ms() >= s->notice_until_ms) {
		free(s->notice);
		s->notice = NULL;
	}
	draw_note(s);
}

int64_t notes_due_ms(const struct session *s)
{
	int64_t due_ms = s->alerts.due_ms ? s->alerts.due_ms : INT64_MAX;

	if (s->shows != SHOWS_TERMINAL)
		return due_ms;
	if (s->notice)
		due_ms = MIN(due_ms, s->notice_until_ms);
	if (s->keys.is_pending && clock_now_ms() <= s->hint_due_ms)
		due_ms = MIN(due_ms, s->hint_due_ms + 1);
	return due_ms;
}
