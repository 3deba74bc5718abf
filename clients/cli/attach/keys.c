/* Hand a session's (state.h) input to what it shows, and run the commands of the control key. */
#include "clients/cli/attach/state.h"
#include "proto/lib/clock.h"

enum { CONTROL_C = 3 };
#define HINT_MS clock_env_ms("KOLU_TEST_HINT_MS", 400)

/* The terminal that a command starts from. In the fleet view that is the selected one. */
static struct place place_in_use(const struct session *s)
{
	if (s->shows == SHOWS_PAGER)
		return s->pager.place;
	if (s->shows == SHOWS_TERMINAL)
		return s->current;
	return s->view.shown_place.host ? s->view.shown_place
	                                : (struct place){ .host = s->view.host };
}

/* In the order of the fleet view's tree, which does not change with who needs a person. */
static void go_to_neighbour(struct session *s, bool goes_back)
{
	struct place from = place_in_use(s);
	const struct host *h = from.host;
	size_t count = h->state == HOST_UP ? h->count : 0, at = 0;
	AUTO(freep) struct overview_row *rows = xcalloc(count + 1, sizeof *rows);

	overview_arrange(h->terminals, count, rows);
	while (at < count && !streq(rows[at].terminal->id, from.id))
		at++;
	if (at == count && !goes_back)
		at = count - 1;
	for (size_t i = 1; i <= count; i++) {
		const struct overview *o =
		        rows[(at + (goes_back ? count - i : i)) % count].terminal;
		struct place to = place_of(from.host, o->id);

		if (o->is_active && !streq(o->id, from.id)) {
			navigate_to_terminal(s, &to);
			return;
		}
	}
	notes_tell(s, h->state == HOST_DOWN ? h->problem.message
	              : h->state == HOST_UP ? "No other terminal runs on this host"
	                                    : "This host's terminals are not known yet");
}

/* One that does not run is shown in the fleet view, as going to it would wake it. */
static void go_to(struct session *s, const struct place *place)
{
	const struct overview *o = place_find(place);

	if (o && !o->is_active)
		navigate_to_fleet(s, place, false);
	else
		navigate_to_terminal(s, place);
}

static void go_to_needing(struct session *s)
{
	AUTO(freep) struct place *places = NULL;
	size_t count = fleet_needing_person(&s->fleet, &places), at = 0;
	const char *shown = s->shows == SHOWS_TERMINAL ? s->current.id : "";

	while (at < count && !streq(places[at].id, shown))
		at++;
	size_t others = at < count ? count - 1 : count;

	if (others)
		go_to(s, &places[at + 1 < count ? at + 1 : 0]);
	else
		notes_tell(s, "No other terminal needs you");
}

static void go_to_last(struct session *s)
{
	struct place last = s->shows == SHOWS_TERMINAL ? s->previous : s->current;

	if (!last.host || (last.host->state == HOST_UP && !place_find(&last)))
		notes_tell(s, "This window has shown no other terminal that still exists");
	else
		go_to(s, &last);
}

static void go_to_new_shell(struct session *s)
{
	struct destination to = { SHOWS_TERMINAL, .start = START_NEW_SHELL,
		                  .beside = place_in_use(s) };

	to.place.host = to.beside.host;
	id_new(to.place.id);
	if (s->options.read_only)
		notes_tell(s, "This window is read-only");
	else
		navigate_to(s, to);
}

/* In the window of a `run` that has no key of its own, detaching ends the `kolu attach` that was
 * typed there, as it would end a nested one. */
static void detach(struct session *s)
{
	if (s->options.is_run && !s->options.control_key.code)
		navigate_to(s, (struct destination){ .kind = SHOWS_TERMINAL, .place = s->first });
	else
		navigate_to(s, (struct destination){ .kind = SHOWS_NOTHING });
}

static void refuse_key(struct session *s)
{
	AUTO(freep) char *text = xasprintf("Unknown key. %s ? lists them", s->key_name);

	notes_tell(s, text);
}

static void run_command(struct session *s, struct chord chord)
{
	struct place here = place_in_use(s);
	/* Control may still be down from the control key. */
	uint32_t key = chord.modifiers & CHORD_ALT ? 0 : chord.code;

	if (key == 'd')
		detach(s);
	else if (key == 'n' || key == 'p')
		go_to_neighbour(s, key == 'p');
	else if (key == 'l')
		go_to_last(s);
	else if (key == 'a')
		go_to_needing(s);
	else if (key == 's' || key == ' ' || key == 'w')
		navigate_to_fleet(s, &here, true);
	else if (key == 'c' && !chord.modifiers)
		go_to_new_shell(s);
	else if (key == '[' && *here.id)
		navigate_to(s, (struct destination){ SHOWS_PAGER, here,
		                                     .subject = PAGER_CONVERSATION });
	else if (key == '?' && s->shows == SHOWS_FLEET)
		s->view.mode = MODE_HELP;
	else if (key == '?' && s->shows == SHOWS_PAGER)
		notes_tell(s, "After the control key: d detach, s fleet, a needs you, n p l "
		              "switch, c shell");
	else if (key == '?')
		s->shows_help = true;
	else if (key != KEY_ESCAPE && key != 'c' && key != 'q' && s->shows == SHOWS_TERMINAL)
		refuse_key(s);
	s->view.needs_drawing = true;
}

static void give_to_view(struct session *s, struct key_token token)
{
	if (token.kind == TOKEN_KEY)
		control_key_note_taken(&s->keys, token);
	if (s->shows == SHOWS_PAGER) {
		s->hold_until_ms = clock_now_ms() + HOLD_MS;
		if (!pager_take(&s->pager, token))
			navigate_back(s);
		return;
	}
	struct fleet_request request = fleet_view_take(&s->view, token);

	if (request.kind == REQUEST_LEAVE)
		navigate_back(s);
	else if (request.kind == REQUEST_ATTACH)
		navigate_to_terminal(s, &request.place);
	else if (request.kind == REQUEST_READ)
		navigate_to(s, (struct destination){ SHOWS_PAGER, request.place,
		                                     .subject = request.subject });
}

/* Keys that are typed ahead wait for what they are to act on. Detaching does not wait. */
static bool must_wait(const struct session *s, struct key_token token)
{
	struct chord key = token.kind == TOKEN_KEY ? chord_of_token(token) : (struct chord){ 0 };
	bool awaits_listing = s->fleet.hosts[0]->state == HOST_CONNECTING;

	if (!key.code || clock_now_ms() >= s->hold_until_ms || chord_equal(key, s->keys.key))
		return false;
	if (s->keys.is_pending)
		return awaits_listing && key.code != 'd';
	if (s->shows == SHOWS_PAGER)
		return pager_is_busy(&s->pager);
	return s->shows == SHOWS_FLEET && awaits_listing;
}

/* Returns whether the next token may be taken without a step of the session in between. */
static bool take(struct session *s, struct key_token token, struct buf *for_program)
{
	bool is_typed = token.kind == TOKEN_KEY || token.kind == TOKEN_PASTE;
	bool was_pending = s->keys.is_pending;

	/* The key that closes the help must not act on a screen that the help was hiding. */
	if (s->shows_help && token.kind == TOKEN_KEY &&
	    !chord_equal(chord_of_token(token), s->keys.key))
		s->keys.is_pending = was_pending = true;
	enum key_use use = control_key_take(&s->keys, token, for_program);

	if (is_typed)
		notes_dismiss(s);
	if (s->keys.is_pending && !was_pending)
		s->hint_due_ms = clock_now_ms() + HINT_MS;
	if (use == KEY_PASSED && s->shows != SHOWS_TERMINAL) {
		for_program->len = 0;
		give_to_view(s, token);
		return false;
	}
	if (use == KEY_PASSED && is_typed)
		s->was_interrupt_key = token.character == CONTROL_C;
	if (use != KEY_COMMAND)
		return true;
	if (s->shows == SHOWS_TERMINAL)
		stream_type(&s->stream, buf_bytes(for_program));
	for_program->len = 0;
	run_command(s, chord_of_token(token));
	return false;
}

bool keys_are_ready(const struct session *s)
{
	struct bytes typed = buf_bytes(&s->window.typed);

	return typed.len && !s->is_leaving &&
	       !must_wait(s, control_key_peek(&s->keys, typed, &(struct tokenizer){ 0 }));
}

void keys_step(struct session *s)
{
	struct buf *typed = &s->window.typed;
	AUTO(buf_free) struct buf for_program = { 0 };
	size_t used = 0;

	for (bool goes_on = !s->is_leaving; goes_on && used < typed->len;) {
		struct tokenizer after;
		struct key_token token =
		        control_key_peek(&s->keys, bytes_skip(buf_bytes(typed), used), &after);

		if (must_wait(s, token))
			break;
		s->keys.tokenizer = after;
		used += token.text.len;
		goes_on = take(s, token, &for_program);
	}
	if (for_program.len)
		stream_type(&s->stream, buf_bytes(&for_program));
	buf_drop(typed, used);
}
