#include "clients/cli/views/fleet_modes.h"

#include <unistd.h>

#include "clients/cli/views/fleet_actions.h"
#include "clients/cli/views/fleet_list.h"

static void begin_create(struct fleet_view *v)
{
	const struct place *selected = fleet_list_selected(v);
	const struct overview *beside =
	        selected && selected->host == v->host ? place_find(selected) : NULL;
	AUTO(freep) char *here = endpoint_sees_caller(v->host->endpoint) ? getcwd(NULL, 0) : NULL;
	bool is_unfinished = v->form[FIELD_WORKTREE].text.len || v->form[FIELD_PROMPT].text.len;

	if (!is_unfinished || v->form_host != v->host)
		text_field_set(&v->form[FIELD_DIRECTORY], beside ? beside->directory
		                                          : here ? here
		                                                 : "~");
	v->form_host = v->host;
	v->focus = FIELD_WORKTREE;
}

void fleet_mode_begin(struct fleet_view *v, enum fleet_mode mode)
{
	v->mode = mode;
	if (mode == MODE_CREATE) {
		begin_create(v);
		return;
	}
	v->target = *fleet_list_selected(v);
	const struct overview *o = place_find(&v->target);

	free(v->target_label);
	free(v->target_dialog);
	v->target_label = fleet_describe(v->fleet, &v->target);
	v->target_dialog = xstrdup(v->shown_dialog);
	text_field_set(&v->text, mode == MODE_RENAME && o->has_name ? o->label : "");
	if ((mode == MODE_PROMPT || mode == MODE_ANSWER) &&
	    place_equal(&v->draft_place, &v->target)) {
		text_field_set(&v->text, buf_str(&v->draft.text));
		text_field_set(&v->draft, "");
	}
}

static bool cancels(uint32_t key)
{
	return key == KEY_ESCAPE || key == CONTROL('c');
}

/* Returns the key if the field had no use for it, and otherwise 0. */
static uint32_t edit(struct fleet_view *v, struct text_field *field, struct key_token token)
{
	bool is_used = text_field_take(field, token);

	if (field->has_refused)
		fleet_view_say(v, true, "That is over the limit of 1 MiB, and was left out");
	field->has_refused = false;
	return is_used || token.kind != TOKEN_KEY ? 0 : chord_number(chord_of_token(token));
}

static void take_text(struct fleet_view *v, struct key_token token)
{
	uint32_t key = edit(v, &v->text, token);
	const char *text = buf_str(&v->text.text);
	enum fleet_mode mode = v->mode;

	/* Ctrl+J, or Enter with a modifier, as in the agents themselves. */
	if (mode == MODE_PROMPT &&
	    (key == CONTROL('j') || (key != KEY_ENTER && (key & 0xffffff) == KEY_ENTER)))
		text_field_insert(&v->text, bytes_of("\n"));
	if (key != KEY_ENTER && !cancels(key))
		return;
	v->mode = MODE_LIST;
	if (!text[strspn(text, " \n")])
		return;
	if (key == KEY_ENTER && mode == MODE_RENAME) {
		fleet_rename(v, &v->target, text);
	} else if (key == KEY_ENTER && mode == MODE_ANSWER) {
		fleet_answer(v, &v->target, v->target_dialog, NULL, text);
	} else if (key == KEY_ENTER) {
		fleet_prompt(v, &v->target, text);
	} else if (mode != MODE_RENAME) {
		text_field_set(&v->draft, text);
		v->draft_place = v->target;
	}
}

static void take_form(struct fleet_view *v, struct key_token token)
{
	uint32_t key = v->is_creating ? chord_number(chord_of_token(token))
	                              : edit(v, &v->form[v->focus], token);

	if (cancels(key))
		v->mode = MODE_LIST;
	else if (key == KEY_TAB || key == KEY_DOWN)
		v->focus = (v->focus + 1) % CREATE_FIELDS;
	else if (key == KEY_SHIFT_TAB || key == KEY_UP)
		v->focus = (v->focus + CREATE_FIELDS - 1) % CREATE_FIELDS;
	else if (key == KEY_ENTER && !v->is_creating)
		fleet_create(v);
}

void fleet_mode_take(struct fleet_view *v, struct key_token token)
{
	enum fleet_mode mode = v->mode;

	if (mode == MODE_CREATE) {
		take_form(v, token);
	} else if (mode != MODE_KILL && mode != MODE_SLEEP) {
		take_text(v, token);
	} else if (token.kind == TOKEN_KEY) {
		v->mode = MODE_LIST;
		if (chord_number(chord_of_token(token)) == 'y')
			fleet_act(v, mode == MODE_KILL ? VERB_KILL : VERB_SLEEP, &v->target);
	}
}
