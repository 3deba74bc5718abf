/* How a session (state.h) goes from one thing that it shows to the next. */
#include "clients/cli/attach/state.h"
#include "clients/cli/viewer/picture.h"
#include "clients/cli/views/fleet_actions.h"
#include "proto/lib/clock.h"
#include "proto/verbs/viewer_tty_codec.h"

/* The window of a `run` without a control key needs one while it shows anything else. */
static void choose_control_key(struct session *s)
{
	bool is_invisible = session_is_invisible(s);
	struct chord key = s->options.control_key.code || !s->options.is_run
	                           ? s->options.control_key
	                           : s->options.attach_key;

	s->keys.key = is_invisible ? (struct chord){ 0 } : key;
	window_set_reads_keys(&s->window, s->keys.key.code || s->shows != SHOWS_TERMINAL);
	if (!is_invisible && s->fleet.hosts[0]->state == HOST_UNFOLLOWED) {
		fleet_follow(&s->fleet);
		s->hold_until_ms = clock_now_ms() + HOLD_MS;
	}
}

static void on_started(void *context, struct message *reply UNUSED, const struct error *err)
{
	struct stream *stream = context;

	if (stream->state != STREAM_IDLE)
		return;
	if (err)
		stream_fail(stream, err);
	else
		stream_start(stream, false);
}

static void start_terminal(struct session *s, const struct destination *to)
{
	const struct overview *beside = place_find(&to->beside);
	struct host *h = to->place.host;
	struct pack args = { 0 };

	if (to->start == START_AS_IS) {
		stream_start(&s->stream, false);
		return;
	}
	if (to->start == START_WOKEN) {
		pack_str(&args, "id", to->place.id);
		host_pack_caller(h, &args);
	} else {
		fleet_pack_create(&to->place, s->window.cols, s->window.rows, &args);
		pack_facts(&args, "facts", &s->window.keyboard.probe.facts);
		pack_exact(&args, "cwd", beside && *beside->directory ? beside->directory : NULL);
	}
	padi_link_call(&h->padi, to->start == START_WOKEN ? VERB_WAKE : VERB_CREATE, &args,
	               on_started, &s->stream);
}

static void open_stream(struct session *s, const struct place *place, struct stream_options options)
{
	struct host *h = place->host;

	s->shows = SHOWS_TERMINAL;
	s->current = s->on_screen = *place;
	s->is_current_read_only = options.read_only;
	choose_control_key(s);
	id_copy(options.id, place->id);
	options.suspends = session_is_at_own_run(s);
	options.keeps_scrollback = !session_is_at_own_run(s);
	options.switches = true;
	/* Another host must not be able to make us connect anywhere. */
	options.changes_host = endpoint_sees_caller(h->endpoint);
	options.lines = sent_history_get(&s->sent, place->id);
	if (!options.read_only && !h->has_shared_login)
		endpoint_share_login(h->endpoint, true);
	h->has_shared_login |= !options.read_only;
	stream_init(&s->stream, &s->window, &h->kaval, &h->padi, &options);
}

/* The scrollback above may be another terminal's. */
static void set_heading(struct session *s, const char *name)
{
	AUTO(freep)
	char *text = s->keys.key.code
	                     ? xasprintf("%s · %s [ shows all its history", name, s->key_name)
	                     : xstrdup(name);

	picture_set_heading(&s->window, text);
}

static void show_terminal(struct session *s, const struct destination *to)
{
	AUTO(freep)
	char *name = to->start == START_NEW_SHELL
	                     ? xasprintf("%s: a new shell", to->place.host->name)
	                     : fleet_describe(&s->fleet, &to->place);
	bool is_switch = !place_equal(&to->place, &s->on_screen);
	bool changes_host =
	        to->place.host != (s->on_screen.host ? s->on_screen.host : s->fleet.hosts[0]);

	if (s->current.host && !place_equal(&to->place, &s->current))
		s->previous = s->current;
	s->has_switched |= is_switch;
	s->is_current_starting = to->start != START_AS_IS;
	picture_erase(&s->window, true);
	open_stream(s, &to->place,
	            (struct stream_options){ .read_only = to->read_only || s->options.read_only,
	                                     .follows_switch = true,
	                                     .history = is_switch ? HISTORY_LATER : HISTORY_LATEST,
	                                     .idle_text = to->start == START_WOKEN ? "waking"
	                                                                           : "starting" });
	if (is_switch) {
		set_heading(s, name);
		window_set_title(&s->window, name);
	}
	if (changes_host)
		notes_tell(s, name);
	start_terminal(s, to);
	if (!s->is_current_read_only)
		host_mark_seen(to->place.host, to->place.id);
}

static void show_view(struct session *s, const struct destination *to, enum shown_kind from)
{
	s->shows = to->kind;
	choose_control_key(s);
	frame_enter(&s->frame, &s->window, to->kind == SHOWS_FLEET);
	if (to->kind == SHOWS_PAGER) {
		s->under_pager = from == SHOWS_PAGER ? s->under_pager : from;
		pager_open(&s->pager, &to->place, fleet_describe(&s->fleet, &to->place),
		           to->subject, &s->window);
		s->hold_until_ms = clock_now_ms() + HOLD_MS;
		if (to->subject == PAGER_CONVERSATION && !s->options.read_only)
			host_mark_seen(to->place.host, to->place.id);
	} else if (to->place.host) {
		fleet_view_open(&s->view, &to->place, to->prefers_needing);
		if (s->fleet.list_problem.kind)
			notes_tell(s, s->fleet.list_problem.message);
	}
	s->view.needs_drawing = true;
}

/* Returns a remark on keys that may not have arrived, or NULL. The caller frees. */
static char *close_stream(struct session *s)
{
	size_t lost = stream_lost_input(&s->stream);
	AUTO(freep) char *name = fleet_describe(&s->fleet, &s->current);

	if (s->stream.state == STREAM_LEFT && s->stream.has_shown_output &&
	    !s->is_current_read_only)
		host_mark_seen(s->current.host, s->current.id);
	sent_history_set(&s->sent, s->current.id, stream_lines_had(&s->stream));
	stream_free(&s->stream);
	strv_free(&s->note);
	return lost ? xasprintf("the last %zu byte%s that you typed may not have reached %s", lost,
	                        lost == 1 ? "" : "s", name)
	            : NULL;
}

/* `attach` takes its picture with it. If it stayed, the next attach would add a second copy. */
static void detach(struct session *s, const char *remark)
{
	AUTO(buf_free) struct buf text = { 0 };
	int signo = s->window.ended_by;

	if (s->options.is_run && !s->has_switched) {
		picture_uncover(&s->window);
		buf_puts(&text, "\r\n\33[J");
	} else {
		picture_erase(&s->window, false);
	}
	if (s->current.host)
		buf_printf(&text, "[detached from %.8s]\r\n", s->current.id);
	if (remark)
		buf_printf(&text, "kolu: %s\r\n", remark);
	window_restore(&s->window, buf_str(&text));
	s->status = signo && signo != SIGHUP ? EXIT_INTERRUPTED : 0;
	s->is_over = true;
}

void navigate_arrive(struct session *s)
{
	enum shown_kind from = s->shows;
	AUTO(freep) char *remark = from == SHOWS_TERMINAL ? close_stream(s) : NULL;

	if (from == SHOWS_PAGER)
		pager_close(&s->pager);
	if (from == SHOWS_FLEET)
		fleet_view_hide(&s->view);
	s->shows = SHOWS_NOTHING;
	s->is_leaving = false;
	notes_dismiss(s);
	if (s->next.kind == SHOWS_NOTHING) {
		detach(s, remark);
		return;
	}
	if (s->next.kind == SHOWS_TERMINAL)
		show_terminal(s, &s->next);
	else
		show_view(s, &s->next, from);
	if (remark)
		notes_tell(s, remark);
}

void navigate_to(struct session *s, struct destination to)
{
	bool was_leaving = s->is_leaving;

	s->next = to;
	s->is_leaving = true;
	if (s->shows != SHOWS_TERMINAL || stream_has_ended(&s->stream))
		navigate_arrive(s);
	else if (!was_leaving)
		stream_leave(&s->stream, to.kind == SHOWS_NOTHING);
}

void navigate_to_terminal(struct session *s, const struct place *place)
{
	const struct overview *o = place_find(place);

	navigate_to(s, (struct destination){ SHOWS_TERMINAL, *place,
	                                     o && !o->is_active ? START_WOKEN : START_AS_IS,
	                                     .read_only = place_equal(place, &s->current) &&
	                                                  s->is_current_read_only });
}

void navigate_to_fleet(struct session *s, const struct place *selected, bool prefers_needing)
{
	navigate_to(s, (struct destination){ SHOWS_FLEET, *selected,
	                                     .prefers_needing = prefers_needing });
}

void navigate_back(struct session *s)
{
	const struct overview *o = place_find(&s->current);
	bool is_gone = !s->current.host || (s->current.host->state == HOST_UP &&
	                                    !s->is_current_starting && (!o || !o->is_active));

	if (s->shows == SHOWS_PAGER && s->under_pager == SHOWS_FLEET)
		navigate_to(s, (struct destination){ .kind = SHOWS_FLEET });
	else if (!is_gone)
		navigate_to_terminal(s, &s->current);
	else if (s->options.is_run)
		navigate_to(s, (struct destination){ .kind = SHOWS_TERMINAL, .place = s->first });
	else if (s->shows == SHOWS_PAGER)
		navigate_to_fleet(s, &s->current, false);
	else
		navigate_to(s, (struct destination){ .kind = SHOWS_NOTHING });
}

void navigate_begin(struct session *s, const struct session_start *start)
{
	s->first = place_of(s->fleet.hosts[0], start->id ? start->id : "");
	if (!start->id) {
		navigate_to_fleet(s, &s->first, true);
		return;
	}
	if (start->from_start)
		s->window.own_rows = s->window.keyboard.probe.cursor_row;
	open_stream(s, &s->first,
	            (struct stream_options){ .read_only = s->options.read_only,
	                                     .exclusive = start->exclusive,
	                                     .from_start = start->from_start });
	if (s->stream.lines) {
		AUTO(freep) char *name = xasprintf("%.8s again", start->id);

		set_heading(s, name);
	}
	stream_start(&s->stream, !start->from_start);
}
