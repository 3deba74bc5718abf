#include "clients/cli/views/fleet_list.h"

#include <ctype.h>
#include <strings.h>

static bool has_in_order(const char *text, const char *letters)
{
	for (; *text && *letters; text++)
		letters += tolower((unsigned char)*text) == tolower((unsigned char)*letters);
	return !*letters;
}

/* Higher is better; 0 for no match. */
static int match_score(const struct overview *o, const char *filter)
{
	size_t len = strlen(filter);

	if (!strcasecmp(o->label, filter))
		return 6;
	if (!strncasecmp(o->label, filter, len))
		return 5;
	if (strcasestr(o->label, filter))
		return 4;
	if (strcasestr(o->branch, filter) || strcasestr(o->repository, filter) ||
	    !strncasecmp(o->id, filter, len))
		return 3;
	if (strcasestr(o->doing, filter) || strcasestr(shown_state_name(o->state), filter))
		return 2;
	return has_in_order(o->label, filter);
}

static void add_row(struct fleet_view *v, struct host *host, struct overview_row shown,
                    const char *heading)
{
	shown.host = v->fleet->count > 1 ? host->name : NULL;
	v->rows = xgrow(v->rows, v->count, sizeof *v->rows);
	v->rows[v->count++] =
	        (struct fleet_row){ shown, place_of(host, shown.terminal->id), heading };
}

static void add_needing(struct fleet_view *v, const char *filter)
{
	AUTO(freep) struct place *places = NULL;
	size_t count = fleet_needing_person(v->fleet, &places);

	for (size_t i = 0; i < count; i++)
		if (match_score(place_find(&places[i]), filter))
			add_row(v, places[i].host,
			        (struct overview_row){ .terminal = place_find(&places[i]) },
			        v->count ? NULL : "Needs you");
	v->needing_count = v->count;
}

static void add_others(struct fleet_view *v, const char *filter)
{
	struct host *h = v->host;
	AUTO(freep) struct overview **others = xcalloc(h->count + 1, sizeof(void *));
	AUTO(freep) struct overview_row *rows = xcalloc(h->count + 1, sizeof *rows);
	size_t count = 0;

	for (size_t i = 0; h->state == HOST_UP && i < h->count; i++)
		if (!overview_needs_person(h->terminals[i]) && match_score(h->terminals[i], filter))
			others[count++] = h->terminals[i];
	overview_arrange(others, count, rows);
	for (size_t i = 0; i < count; i++) {
		const char *repository = rows[i].terminal->repository;

		add_row(v, h, rows[i],
		        !rows[i].starts_group ? NULL
		        : *repository         ? repository
		                              : "No repository");
	}
}

const struct place *fleet_list_selected(const struct fleet_view *v)
{
	return v->selected < v->count ? &v->rows[v->selected].place : NULL;
}

static size_t index_of(const struct fleet_view *v, const struct place *place)
{
	size_t at = 0;

	while (at < v->count && !place_equal(&v->rows[at].place, place))
		at++;
	return at;
}

static size_t first_row_of(const struct fleet_view *v, const struct host *host)
{
	size_t at = 0;

	while (at < v->count && v->rows[at].place.host != host)
		at++;
	return at;
}

/* The terminal that the user comes from is passed over, if another needs a person too. */
static size_t first_needing(const struct fleet_view *v)
{
	return v->needing_count > 1 && place_equal(&v->rows[0].place, &v->wanted) ? 1 : 0;
}

void fleet_list_update(struct fleet_view *v)
{
	const char *filter = buf_str(&v->filter.text);
	bool had_wanted = index_of(v, &v->wanted) < v->count;

	v->revision = fleet_revision(v->fleet);
	v->needs_drawing = true;
	v->count = 0;
	add_needing(v, filter);
	add_others(v, filter);
	size_t at = v->prefers_needing && v->needing_count ? first_needing(v)
	            : *v->wanted.id                        ? index_of(v, &v->wanted)
	                                                   : first_row_of(v, v->host);
	bool is_found = at < v->count;

	/* A neighbour stands in for one that is missing, but never another host's terminal. */
	if (!is_found && *v->wanted.id && v->count) {
		at = MIN(v->selected, v->count - 1);
		at = v->rows[at].place.host == v->host ? at : first_row_of(v, v->host);
	}
	v->selected = at;
	if (at < v->count && (is_found || had_wanted))
		v->wanted = v->rows[at].place;
	v->prefers_needing &= !v->needing_count && v->host->state == HOST_CONNECTING;
}

void fleet_list_select(struct fleet_view *v, int64_t index)
{
	if (!v->count)
		return;
	v->selected = (size_t)MIN(MAX(index, 0), (int64_t)v->count - 1);
	v->wanted = v->rows[v->selected].place;
	v->has_user_moved = true;
}

bool fleet_list_select_place(struct fleet_view *v, const struct place *place)
{
	size_t at = index_of(v, place);

	if (at < v->count)
		fleet_list_select(v, (int64_t)at);
	return at < v->count;
}

void fleet_list_filter(struct fleet_view *v)
{
	const char *filter = buf_str(&v->filter.text);
	int best = 0;

	fleet_list_update(v);
	v->has_user_moved = true;
	for (size_t i = 0; *filter && i < v->count; i++) {
		int score = match_score(v->rows[i].shown.terminal, filter);

		if (score > best)
			fleet_list_select(v, (int64_t)i);
		best = MAX(best, score);
	}
}

void fleet_list_show_host(struct fleet_view *v, struct host *host)
{
	v->host = host;
	v->wanted = (struct place){ .host = host };
	v->scrolled = 0;
	v->has_user_moved = true;
	fleet_list_update(v);
}
