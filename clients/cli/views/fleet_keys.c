/* The keys and the mouse of the fleet view (fleet_view.h). */
#include <stdio.h>

#include "clients/cli/views/fleet_actions.h"
#include "clients/cli/views/fleet_list.h"
#include "clients/cli/views/fleet_modes.h"
#include "proto/lib/clock.h"

enum { BUTTON_LEFT = 0, BUTTON_WHEEL_UP = 64, BUTTON_WHEEL_DOWN = 65 };

static const struct fleet_request NO_REQUEST = { 0 };

static bool move(struct fleet_view *v, uint32_t key)
{
	int64_t at = (int64_t)v->selected, page = MAX(v->list_rows, 3) - 2;

	if (key == KEY_UP || key == CONTROL('p'))
		at--;
	else if (key == KEY_DOWN || key == CONTROL('n'))
		at++;
	else if (key == KEY_PAGE_UP || key == KEY_PAGE_DOWN)
		at += key == KEY_PAGE_UP ? -page : page;
	else if (key == KEY_HOME || key == KEY_END)
		at = key == KEY_HOME ? 0 : INT64_MAX;
	else
		return false;
	fleet_list_select(v, at);
	return true;
}

static void show_next_host(struct fleet_view *v, size_t step)
{
	size_t at = 0;

	while (v->fleet->hosts[at] != v->host)
		at++;
	fleet_list_show_host(v, v->fleet->hosts[(at + step) % v->fleet->count]);
}

static bool may_act(struct fleet_view *v)
{
	if (v->is_read_only)
		fleet_view_say(v, false, "This window is read-only");
	return !v->is_read_only;
}

static void answer(struct fleet_view *v, const struct place *place, const char *choice)
{
	if (!v->shown_dialog)
		fleet_view_say(v, false, "It has no dialog to answer");
	else if (may_act(v))
		fleet_answer(v, place, v->shown_dialog, choice, NULL);
}

static struct fleet_request attach(struct fleet_view *v)
{
	const struct place *place = fleet_list_selected(v);

	if (!place)
		host_retry(v->host);
	if (!place || !place_equal(place, &v->shown_place))
		return NO_REQUEST;
	const struct overview *o = place_find(place);
	bool only_reads = o->has_exited || (!o->is_active && v->is_read_only);

	return (struct fleet_request){ only_reads ? REQUEST_READ : REQUEST_ATTACH, *place,
		                       PAGER_HISTORY };
}

static void sleep_or_wake(struct fleet_view *v, const struct place *place)
{
	const struct overview *o = place_find(place);

	if (!o->is_active || (o->state == SHOWN_CRASHED && !o->has_agent))
		fleet_act(v, VERB_WAKE, place);
	else if (o->is_in_turn)
		fleet_mode_begin(v, MODE_SLEEP);
	else
		fleet_act(v, VERB_SLEEP, place);
}

static void change_terminal(struct fleet_view *v, const struct place *place, uint32_t key)
{
	if (key == 'p')
		fleet_mode_begin(v, MODE_PROMPT);
	else if (key == 't' && v->shown_dialog)
		fleet_mode_begin(v, MODE_ANSWER);
	else if (key == 't')
		answer(v, place, NULL);
	else if (key == 'i')
		fleet_act(v, VERB_INTERRUPT, place);
	else if (key == ',')
		fleet_mode_begin(v, MODE_RENAME);
	else if (key == 'm')
		host_mark_seen(place->host, place->id);
	else if (key == 'z')
		sleep_or_wake(v, place);
	else
		fleet_mode_begin(v, MODE_KILL);
}

static struct fleet_request take_terminal_key(struct fleet_view *v, uint32_t key)
{
	const struct place *place = fleet_list_selected(v);

	if (!place || !key || key > '~' || !place_equal(place, &v->shown_place))
		return NO_REQUEST;
	if (key == 'd' || key == 'r' || key == '[')
		return (struct fleet_request){ REQUEST_READ, *place,
			                       key == 'd' ? PAGER_DIFF : PAGER_CONVERSATION };
	if (key == 'y' || key == 'n')
		answer(v, place, key == 'y' ? "yes" : "no");
	else if (key >= '0' && key <= '9')
		answer(v, place, (char[]){ (char)key, 0 });
	else if (strchr("pti,mzx", (int)key) && may_act(v))
		change_terminal(v, place, key);
	return NO_REQUEST;
}

static void clear_filter(struct fleet_view *v)
{
	text_field_set(&v->filter, "");
	fleet_list_filter(v);
	v->mode = MODE_LIST;
}

static struct fleet_request take_list_key(struct fleet_view *v, uint32_t key)
{
	if (move(v, key == 'k'   ? KEY_UP
	            : key == 'j' ? KEY_DOWN
	            : key == 'g' ? KEY_HOME
	            : key == 'G' ? KEY_END
	                         : key))
		return NO_REQUEST;
	if (key == KEY_ENTER)
		return attach(v);
	if (key == KEY_ESCAPE && v->filter.text.len)
		clear_filter(v);
	else if (key == 'q' || key == KEY_ESCAPE || key == CONTROL('c'))
		return (struct fleet_request){ .kind = REQUEST_LEAVE };
	else if (key == KEY_TAB || key == KEY_RIGHT || key == KEY_SHIFT_TAB || key == KEY_LEFT)
		show_next_host(v, key == KEY_TAB || key == KEY_RIGHT ? 1 : v->fleet->count - 1);
	else if (key == 'a' && v->needing_count)
		fleet_list_select(v, v->selected + 1 < v->needing_count ? (int64_t)v->selected + 1
		                                                        : 0);
	else if (key == '/' || key == '?')
		v->mode = key == '/' ? MODE_FILTER : MODE_HELP;
	else if (key == 'c' && may_act(v))
		fleet_mode_begin(v, MODE_CREATE);
	else if (key == 'R' && may_act(v))
		fleet_restore(v);
	else
		return take_terminal_key(v, key);
	return NO_REQUEST;
}

static struct fleet_request take_filter_key(struct fleet_view *v, struct key_token token,
                                            uint32_t key)
{
	if (text_field_take(&v->filter, token))
		fleet_list_filter(v);
	else if (key == KEY_ENTER)
		return attach(v);
	else if (key == KEY_ESCAPE || key == CONTROL('c'))
		clear_filter(v);
	else if (key == KEY_TAB)
		v->mode = MODE_LIST;
	else
		move(v, key);
	return NO_REQUEST;
}

static void take_help_key(struct fleet_view *v, uint32_t key)
{
	if (key == KEY_DOWN || key == 'j') {
		v->help_scrolled++;
	} else if (key == KEY_UP || key == 'k') {
		v->help_scrolled -= v->help_scrolled > 0;
	} else if (key) {
		v->help_scrolled = 0;
		v->mode = MODE_LIST;
	}
}

static struct click_area area_at(const struct fleet_view *v, unsigned x, unsigned y)
{
	for (size_t i = v->area_count; i--;)
		if (v->areas[i].y == y && x >= v->areas[i].from_x && x < v->areas[i].to_x)
			return v->areas[i];
	return (struct click_area){ 0 };
}

static bool same_area(const struct click_area *a, const struct click_area *b)
{
	return a->kind == b->kind && a->number == b->number && place_equal(&a->place, &b->place);
}

/* A choice takes two clicks, as one may only have been meant to raise the window. */
static struct fleet_request click(struct fleet_view *v, struct click_area area)
{
	bool was_selected = place_equal(&area.place, &v->shown_place);
	bool was_armed = same_area(&area, &v->armed);
	char choice[16];

	v->armed = (struct click_area){ 0 };
	if (area.kind == CLICK_KEY)
		return take_list_key(v, area.number);
	if (area.kind == CLICK_HOST)
		fleet_list_show_host(v, area.place.host);
	if (area.kind == CLICK_HOST || !area.kind || !fleet_list_select_place(v, &area.place))
		return NO_REQUEST;
	if (area.kind == CLICK_ROW)
		return was_selected ? attach(v) : NO_REQUEST;
	snprintf(choice, sizeof choice, "%u", area.number);
	if (was_armed) {
		answer(v, &area.place, choice);
	} else {
		v->armed = area;
		fleet_view_say(v, false, "Click it again to answer");
	}
	return NO_REQUEST;
}

/* A click counts at its release, so that no part of it is left for the next terminal. */
static struct fleet_request take_mouse(struct fleet_view *v, struct bytes report)
{
	uint32_t button = key_token_parameter(report, 0, 0, UINT32_MAX);
	struct click_area area = area_at(v, key_token_parameter(report, 1, 0, 0) - 1,
	                                 key_token_parameter(report, 2, 0, 0) - 1);

	if (!bytes_start_with(report, "\33[<") || (v->mode != MODE_LIST && v->mode != MODE_FILTER))
		return NO_REQUEST;
	if (button == BUTTON_WHEEL_UP || button == BUTTON_WHEEL_DOWN)
		move(v, button == BUTTON_WHEEL_UP ? KEY_UP : KEY_DOWN);
	if (button != BUTTON_LEFT)
		return NO_REQUEST;
	if (report.ptr[report.len - 1] == 'M') {
		v->pressed = area;
		return NO_REQUEST;
	}
	bool is_click = same_area(&area, &v->pressed);

	v->pressed = (struct click_area){ 0 };
	fleet_view_say(v, false, NULL);
	return is_click ? click(v, area) : NO_REQUEST;
}

static bool is_too_early(struct fleet_view *v, uint32_t key)
{
	bool acts = key && key < KEY_UP &&
	            (v->ignores_all_keys || key > '~' || !strchr("jkgGa/?q\t\33", (int)key));

	if (v->mode != MODE_LIST || !acts || clock_now_ms() >= v->ignores_until_ms)
		return false;
	/* Each ignored key starts the wait again, as the user has not seen the change yet. */
	fleet_view_ignore_keys(v, false);
	if (!v->message)
		fleet_view_say(v, false, "The screen has just changed, so that key was ignored");
	return true;
}

struct fleet_request fleet_view_take(struct fleet_view *v, struct key_token token)
{
	uint32_t key = token.kind == TOKEN_KEY ? chord_number(chord_of_token(token)) : 0;

	v->needs_drawing = true;
	v->prefers_needing = false;
	if (token.kind == TOKEN_CLICK)
		return take_mouse(v, token.text);
	if ((token.kind != TOKEN_KEY && token.kind != TOKEN_PASTE) || is_too_early(v, key))
		return NO_REQUEST;
	/* Escape dismisses an error. If it left the view too, a second try would be typed into a
	 * terminal. */
	bool only_dismisses = key == KEY_ESCAPE && v->mode == MODE_LIST && v->is_failure;

	if (!v->is_creating || only_dismisses)
		fleet_view_say(v, false, NULL);
	if (only_dismisses)
		return NO_REQUEST;
	v->armed = (struct click_area){ 0 };
	if (v->mode == MODE_LIST)
		return take_list_key(v, key);
	if (v->mode == MODE_FILTER)
		return take_filter_key(v, token, key);
	if (v->mode == MODE_HELP)
		take_help_key(v, key);
	else
		fleet_mode_take(v, token);
	return NO_REQUEST;
}
