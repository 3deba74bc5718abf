#include "padi/turns/tracker.h"

#include <errno.h>

#include "padi/base/damage_notice.h"
#include "padi/base/disk.h"
#include "padi/base/disk_warning.h"
#include "padi/db/db_files.h"
#include "padi/db/turn_files.h"
#include "padi/terminal/observe.h"
#include "padi/turns/stored.h"
#include "padi/turns/turn_log.h"
#include "proto/config/config.h"
#include "proto/lib/clock.h"

#define STATE_FILE "state"

enum { RETRY_MS = 2000 };

struct tracker_list trackers = TAILQ_HEAD_INITIALIZER(trackers);
static struct tracker_events events;

struct tracker_slot {
	struct tracker *tracker;
	bool has_looked; /* among the loaded ones */
};

static void release_slot(void *data)
{
	struct tracker *k = ((struct tracker_slot *)data)->tracker;

	if (!k)
		return;
	events.release(k);
	TAILQ_REMOVE(&trackers, k, entry);
	turn_state_free(&k->state);
	timer_free(&k->timer);
	free(k->problem);
	free(k);
}

static void describe_slot(const void *data, struct pack *out)
{
	const struct tracker *k = ((const struct tracker_slot *)data)->tracker;

	if (k)
		events.describe(k, out);
}

static const struct terminal_key SLOT = { sizeof(struct tracker_slot), .release = release_slot,
	                                  .describe = describe_slot };

static void on_due(void *context)
{
	struct tracker *k = context;

	k->due_ms = 0;
	if (k->terminal)
		events.update(k);
}

static struct tracker *tracker_new(const char *id)
{
	struct tracker *k = xcalloc(1, sizeof *k);

	id_copy(k->id, id);
	turn_state_init(&k->state);
	timer_init(&k->timer, on_due, k);
	TAILQ_INSERT_TAIL(&trackers, k, entry);
	return k;
}

struct tracker *tracker_find(const char *id)
{
	struct tracker *k;

	TAILQ_FOREACH(k, &trackers, entry)
		if (streq(k->id, id))
			break;
	return k;
}

struct tracker *tracker_of(const struct terminal *t)
{
	struct tracker_slot *slot = t ? terminal_data(t, &SLOT) : NULL;

	if (slot && !slot->has_looked) {
		slot->has_looked = true;
		slot->tracker = tracker_find(terminal_id(t));
		if (slot->tracker)
			slot->tracker->terminal = (struct terminal *)t;
	}
	return slot ? slot->tracker : NULL;
}

struct tracker *tracker_ensure(const struct terminal *t)
{
	struct tracker_slot *slot = terminal_data(t, &SLOT);

	if (!tracker_of(t)) {
		slot->tracker = tracker_new(terminal_id(t));
		slot->tracker->terminal = (struct terminal *)t;
	}
	return slot->tracker;
}

/* Without its state a terminal still has its ended turns, and numbers the next after those. */
static void load_without_state(struct tracker *k, int rc, const struct error *err)
{
	size_t count;
	AUTO(freep) int64_t *numbers = turn_log_list(k->id, &count);
	AUTO(freep) char *path = turn_files_path(k->id, STATE_FILE);

	k->state.last.number = k->state.last_number = count ? numbers[count - 1] : 0;
	k->state.cursor.prompt_at = count ? clock_epoch_ms() : 0;
	if (rc == -ENOENT)
		return;
	AUTO(freep)
	char *text = xasprintf("%s, so any prompts that were queued for terminal %.8s are missing",
	                       err->message, k->id);

	damage_notice_post(NOTICE_TURNS, text);
	if (rc != -EBADMSG || db_files_move_aside(path) < 0)
		k->problem = xstrdup(err->message);
}

void trackers_load(const struct tracker_events *wanted)
{
	AUTO(strv_free) struct strv ids = { 0 };

	events = *wanted;
	turn_files_list_ids(&ids);
	for (size_t i = 0; i < ids.count; i++) {
		AUTO(stored_free) struct stored file = { 0 };
		struct tracker *k = tracker_new(ids.items[i]);
		struct error err;
		int rc = stored_read(k->id, STATE_FILE, &file, &err);

		k->is_loaded = true;
		if (rc == 0)
			turn_state_decode(file.map, &k->state);
		else
			load_without_state(k, rc, &err);
	}
}

void tracker_update_in(struct tracker *k, int64_t ms)
{
	int64_t due_ms = clock_now_ms() + MAX(ms, 0);

	if (k->due_ms && k->due_ms <= due_ms)
		return;
	k->due_ms = due_ms;
	timer_start(&k->timer, MAX(ms, 0));
}

void tracker_mark_changed(struct tracker *k)
{
	k->changes++;
	terminal_observe_soon(k->terminal);
}

void tracker_note_write(struct tracker *k, const struct error *err)
{
	const struct tracker *other;

	k->retry_ms = err ? clock_now_ms() + RETRY_MS : 0;
	terminal_observe_soon(k->terminal);
	if (err) {
		disk_warning_set(
		        WARNING_TURNS,
		        "turns are not being saved, and queued prompts wait: %s. padi tries "
		        "again by itself",
		        err->message);
		return;
	}
	TAILQ_FOREACH(other, &trackers, entry)
		if (other->retry_ms)
			return;
	disk_warning_clear(WARNING_TURNS);
}

struct state_save {
	char id[ID_SIZE];
	int64_t changes;
	struct pack map;
};

static void redact(struct pack *map)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	struct turn_state copy;

	turn_state_init(&copy);
	turn_state_decode(value_unpack(pack_finish(map), &room), &copy);
	turn_state_redact(&copy);
	pack_free(map);
	turn_state_encode(&copy, map);
	turn_state_free(&copy);
}

static int write_state(void *context, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	struct state_save *save = context;

	config_load(&config);
	if (!config.values[CONFIG_HISTORY_SAVE].on)
		redact(&save->map);
	return stored_write(save->id, STATE_FILE, &save->map, err);
}

static void end_save(struct tracker *k, int64_t changes, const struct error *err)
{
	k->is_saving = false;
	k->failure = err ? *err : (struct error){ 0 };
	k->saved_changes = err ? k->saved_changes : changes;
	tracker_note_write(k, err);
}

static void on_saved(void *context, const struct error *err)
{
	AUTO(freep) struct state_save *save = context;
	struct tracker *k = tracker_find(save->id);

	pack_free(&save->map);
	if (k)
		end_save(k, save->changes, err);
}

void tracker_save(struct tracker *k)
{
	if (k->is_saving || k->saved_changes == k->changes)
		return;
	if (k->problem) {
		error_set(&k->failure, ERR_DAMAGED, "%s", k->problem);
		return;
	}
	if (clock_now_ms() < k->retry_ms) {
		tracker_update_in(k, k->retry_ms - clock_now_ms());
		return;
	}
	struct state_save *save = xcalloc(1, sizeof *save);

	id_copy(save->id, k->id);
	save->changes = k->changes;
	turn_state_encode(&k->state, &save->map);
	k->is_saving = true;
	disk_run(write_state, on_saved, save);
}
