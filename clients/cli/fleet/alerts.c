#include "clients/cli/fleet/alerts.h"

#include "proto/lib/clock.h"

enum { HOLD_MS = 500 };

void alerts_free(struct alerts *a)
{
	free(a->items);
	*a = (struct alerts){ 0 };
}

static void forget_removed(struct alerts *a)
{
	for (size_t i = a->count; i--;)
		if (a->items[i].place.host->state == HOST_UP && !place_find(&a->items[i].place))
			a->items[i] = a->items[--a->count];
}

static void note_need(struct alerts *a, const struct place *p)
{
	int64_t since = place_find(p)->since;
	size_t at = 0;

	if (since < p->host->first_at)
		return;
	while (at < a->count && !streq(a->items[at].place.id, p->id))
		at++;
	if (at == a->count)
		a->items = xgrow(a->items, a->count++, sizeof *a->items);
	else if (a->items[at].since == since)
		return;
	a->items[at] = (struct alert){ *p, since, clock_now_ms() + HOLD_MS };
	a->due_ms = a->due_ms ? a->due_ms : a->items[at].due_ms;
}

static void note_needs(struct alerts *a, const struct fleet *f)
{
	AUTO(freep) struct place *places = NULL;
	size_t count = fleet_needing_person(f, &places);

	a->revision = fleet_revision(f);
	forget_removed(a);
	for (size_t i = 0; i < count; i++)
		note_need(a, &places[i]);
}

size_t alerts_take(struct alerts *a, const struct fleet *f, const struct place *shown,
                   struct place *first)
{
	size_t count = 0;

	if (a->revision != fleet_revision(f))
		note_needs(a, f);
	if (!a->due_ms || clock_left_ms(a->due_ms))
		return 0;
	a->due_ms = 0;
	for (struct alert *item = a->items; item < a->items + a->count; item++) {
		if (!item->due_ms)
			continue;
		if (clock_left_ms(item->due_ms)) {
			a->due_ms = a->due_ms ? MIN(a->due_ms, item->due_ms) : item->due_ms;
			continue;
		}
		const struct overview *o = place_find(&item->place);

		item->due_ms = 0;
		if (!o || !overview_needs_person(o) || (shown && streq(shown->id, o->id)))
			continue;
		if (!count++)
			*first = item->place;
	}
	return count;
}
