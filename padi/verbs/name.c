#include "padi/verbs/name.h"

#include <ctype.h>

#include "padi/authored/ledger.h"
#include "padi/pulse.h"
#include "proto/base/utf8.h"

static bool looks_like_id(const char *name)
{
	char lower[ID_SIZE] = "";

	for (size_t i = 0; i < ID_SIZE - 1 && name[i]; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	return id_valid(bytes_of(lower));
}

int name_check(const char *name, const struct member *claimant, bool over_parked, struct error *err)
{
	AUTO(buf_free) struct buf printable = { 0 };
	const struct member *holder = fleet_find_name(name);

	utf8_printable(&printable, bytes_of(name));
	if (!streq(buf_str(&printable), name))
		return FAIL(err, "bad-name", "a name must be UTF-8 without control characters");
	if (looks_like_id(name))
		return FAIL(err, "bad-name", "a name must not look like a whole id");
	if (!holder || holder == claimant)
		return 0;
	enum life_state state = holder->record.life.state;
	if (!holder->record.pinned && !holder->creating &&
	    (state == LIFE_EXITED || state == LIFE_STARTING ||
	     (state == LIFE_PARKED && over_parked)))
		return 0;
	return FAIL(err, "name-taken", "the name '%s' is taken by terminal %.8s, which is %s%s",
	            name, holder->record.id, holder->record.pinned ? "pinned and " : "",
	            record_state_name(&holder->record));
}

void name_take(struct member *m, const char *name)
{
	struct member *holder = name ? fleet_find_name(name) : NULL;
	char *copy = xstrdup(name);

	if (holder && holder != m) {
		free(holder->record.name);
		holder->record.name = NULL;
		ledger_save(&holder->record, NULL, NULL);
		pulse_stir(holder);
	}
	free(m->record.name);
	m->record.name = copy;
}
