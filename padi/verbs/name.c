#include "padi/verbs/name.h"

#include <ctype.h>

#include "padi/db/record_store.h"
#include "padi/terminal/observe.h"
#include "proto/lib/utf8.h"

static bool looks_like_id(const char *name)
{
	char lower[ID_SIZE] = "";

	for (size_t i = 0; i < ID_SIZE - 1 && name[i]; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	return id_valid(bytes_of(lower));
}

int name_check(const char *name, const struct terminal *claimant, bool over_parked,
               struct error *err)
{
	AUTO(buf_free) struct buf printable = { 0 };
	const struct terminal *holder = terminal_find_name(name);

	utf8_printable(&printable, bytes_of(name));
	if (!streq(buf_str(&printable), name))
		return FAIL(err, ERR_BAD_NAME, "a name must be UTF-8 without control characters");
	if (looks_like_id(name))
		return FAIL(err, ERR_BAD_NAME, "a name must not look like a whole id");
	if (!holder || holder == claimant)
		return 0;
	enum life_state state = holder->record.life.state;
	if (!holder->record.pinned && !holder->creating &&
	    (state == LIFE_EXITED || state == LIFE_STARTING ||
	     (state == LIFE_PARKED && over_parked)))
		return 0;
	return FAIL(err, ERR_NAME_TAKEN, "the name '%s' is taken by terminal %.8s, which is %s%s",
	            name, holder->record.id, holder->record.pinned ? "pinned and " : "",
	            record_state_name(&holder->record));
}

void name_take(struct terminal *t, const char *name)
{
	struct terminal *holder = name ? terminal_find_name(name) : NULL;
	char *copy = xstrdup(name);

	if (holder && holder != t) {
		free(holder->record.name);
		holder->record.name = NULL;
		record_store_save(&holder->record, NULL, NULL);
		terminal_observe_soon(holder);
	}
	free(t->record.name);
	t->record.name = copy;
}
