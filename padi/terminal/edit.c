#include "padi/terminal/edit.h"

#include <ctype.h>

#include "padi/db/record_store.h"
#include "padi/db/ui_state.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "proto/lib/clock.h"
#include "proto/lib/utf8.h"

struct edit {
	enum edited_field { EDIT_NAME, EDIT_PINNED, EDIT_INTERFACE } field;
	struct record before;
	job_done *done;
	void *context;
};

static bool looks_like_id(const char *name)
{
	char lower[ID_SIZE] = "";

	for (size_t i = 0; i < ID_SIZE - 1 && name[i]; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	return id_valid(bytes_of(lower));
}

int edit_check_name(const char *name, const struct terminal *t, bool over_parked, struct error *err)
{
	AUTO(buf_free) struct buf printable = { 0 };
	const struct terminal *holder = terminal_find_name(name);

	utf8_printable(&printable, bytes_of(name));
	if (!streq(buf_str(&printable), name))
		return FAIL(err, ERR_BAD_NAME, "a name must be UTF-8 without control characters");
	if (looks_like_id(name))
		return FAIL(err, ERR_BAD_NAME, "a name must not look like a whole id");
	if (!holder || holder == t)
		return 0;
	enum life_state state = holder->record.life.state;
	if (!holder->record.pinned && !terminal_is_spawning(holder) &&
	    (state == LIFE_EXITED || state == LIFE_STARTING ||
	     (state == LIFE_PARKED && over_parked)))
		return 0;
	return FAIL(err, ERR_NAME_TAKEN, "the name '%s' is taken by terminal %.8s, which is %s%s",
	            name, holder->record.id, holder->record.pinned ? "pinned and " : "",
	            record_state_name(&holder->record));
}

void edit_take_name(struct terminal *t, const char *name)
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

static void undo(struct edit *e, struct terminal *t)
{
	struct buf failed = t->record.ui_state;

	switch (e->field) {
	case EDIT_NAME:
		edit_take_name(t, e->before.name && !terminal_find_name(e->before.name)
		                          ? e->before.name
		                          : NULL);
		break;
	case EDIT_PINNED:
		t->record.pinned = e->before.pinned;
		break;
	case EDIT_INTERFACE:
		t->record.ui_state = e->before.ui_state;
		e->before.ui_state = failed;
		break;
	}
	terminal_observe_soon(t);
}

static void on_saved(void *context, const struct error *err)
{
	AUTO(freep) struct edit *e = context;
	struct terminal *t = terminal_find(e->before.id);

	if (err && t)
		undo(e, t);
	if (e->field == EDIT_PINNED)
		ended_schedule_expiry();
	record_free(&e->before);
	e->done(e->context, err);
}

static void save(struct terminal *t, struct edit edit)
{
	struct edit *e = xcalloc(1, sizeof *e);

	*e = edit;
	record_store_save(&t->record, on_saved, e);
	terminal_observe_soon(t);
}

int edit_rename(struct terminal *t, const char *name, job_done *done, void *context,
                struct error *err)
{
	if (edit_check_name(name, t, false, err) < 0)
		return -1;
	struct record before = record_dup(&t->record);

	edit_take_name(t, name);
	save(t, (struct edit){ EDIT_NAME, before, done, context });
	return 0;
}

void edit_pin(struct terminal *t, bool pinned, job_done *done, void *context)
{
	struct record before = record_dup(&t->record);

	t->record.pinned = pinned;
	save(t, (struct edit){ EDIT_PINNED, before, done, context });
}

int edit_interface(struct terminal *t, value *args, job_done *done, void *context,
                   struct error *err)
{
	struct record before = record_dup(&t->record);
	int64_t seen_at = value_bool(args, "seen") ? clock_epoch_ms() : 0;

	if (ui_state_update(&t->record.ui_state, args, seen_at, err) < 0) {
		record_free(&before);
		return -1;
	}
	save(t, (struct edit){ EDIT_INTERFACE, before, done, context });
	return 0;
}
