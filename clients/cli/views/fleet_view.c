#include "clients/cli/views/fleet_list.h"

#include "proto/lib/clock.h"

/* About how long a person takes to notice a change, and stop typing. */
#define REACTION_MS clock_env_ms("KOLU_TEST_REACTION_MS", 500)

void fleet_view_init(struct fleet_view *v, struct fleet *fleet, bool is_read_only,
                     const char *control_key)
{
	*v = (struct fleet_view){ .fleet = fleet,
		                  .is_read_only = is_read_only,
		                  .control_key = control_key,
		                  .host = fleet->hosts[0] };
}

void fleet_view_free(struct fleet_view *v)
{
	fleet_view_hide(v);
	text_field_free(&v->filter);
	text_field_free(&v->text);
	text_field_free(&v->draft);
	for (enum create_field i = 0; i < CREATE_FIELDS; i++)
		text_field_free(&v->form[i]);
	free(v->rows);
	free(v->areas);
	free(v->target_label);
	free(v->target_dialog);
	free(v->shown_dialog);
	free(v->message);
}

void fleet_view_open(struct fleet_view *v, const struct place *place, bool prefers_needing)
{
	v->host = place->host;
	v->wanted = *place;
	v->prefers_needing = prefers_needing;
	v->mode = MODE_LIST;
	v->selected = v->scrolled = 0;
	v->has_user_moved = true;
	text_field_set(&v->filter, "");
	for (size_t i = 0; i < v->fleet->count; i++)
		if (v->fleet->hosts[i]->retry_ms != INT64_MAX)
			v->fleet->hosts[i]->retry_ms = 0;
	fleet_list_update(v);
}

void fleet_view_hide(struct fleet_view *v)
{
	preview_follow(&v->preview, NULL);
}

void fleet_view_ignore_keys(struct fleet_view *v, bool all)
{
	v->ignores_all_keys = all || (v->ignores_all_keys && clock_now_ms() < v->ignores_until_ms);
	v->ignores_until_ms = clock_now_ms() + REACTION_MS;
}

void fleet_view_say(struct fleet_view *v, bool is_failure, const char *text)
{
	free(v->message);
	v->message = xstrdup(text);
	v->is_failure = is_failure && text;
	v->needs_drawing = true;
}

void fleet_view_step(struct fleet_view *v)
{
	if (v->revision != fleet_revision(v->fleet))
		fleet_list_update(v);
	preview_follow(&v->preview, fleet_list_selected(v));
	preview_step(&v->preview);
	v->needs_drawing |= v->preview.needs_drawing || clock_now_ms() >= v->ages_due_ms;
	v->preview.needs_drawing = false;
}

int64_t fleet_view_due_ms(const struct fleet_view *v)
{
	bool has_due_preview = v->preview.due_ms && !v->preview.is_reading;

	return MIN(has_due_preview ? v->preview.due_ms : INT64_MAX,
	           v->needs_drawing ? INT64_MAX : v->ages_due_ms);
}
