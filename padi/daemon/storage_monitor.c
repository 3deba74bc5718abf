#include "padi/daemon/storage_monitor.h"

#include "padi/base/damage_notice.h"
#include "padi/base/disk_warning.h"
#include "padi/base/inotify_reader.h"
#include "padi/base/state_root.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/logging.h"
#include "padi/terminal/purge.h"
#include "padi/terminal/reconcile.h"
#include "padi/terminal/screen_save.h"
#include "padi/watch/queue.h"
#include "padi/watch/writeback.h"
#include "proto/lib/file.h"

/* Wait for whoever changes the folder to finish: an `rm -r` fails if files appear meanwhile. */
enum { DEBOUNCE_MS = 300 };

/* What may have been lost. */
enum {
	LOST_RECORDS = 1,
	LOST_SCREENS = 2,
	LOST_WATCHES = 4,
	LOST_LOCK = 8,
	LOST_ENV = 16,
	LOST_ALL = 31
};

static struct inotify_reader inotify;
static struct timer debounce;
static unsigned maybe_lost;

/* Without inotify, a loss is still noticed at the next write. */
static int prepare_folder(void *context UNUSED, struct error *err UNUSED)
{
	AUTO(freep) char *pending = xasprintf("%s/pending", state_root.machine);

	file_make_directory(pending); /* now, as a full disk has no room for it later */
	root_replace_lost_lock(&state_root);
	if (inotify.fd >= 0)
		inotify_add_watch(inotify.fd, state_root.machine,
		                  IN_MODIFY | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF);
	return 0;
}

/* Fails if the folder of saved screens has been emptied. */
static int check_screens(void *context UNUSED, struct error *err)
{
	AUTO(freep) char *folder = screen_file_path("");
	AUTO(strv_free) struct strv names = { 0 };

	return file_list(folder, &names) == 0 && !names.count
	               ? FAIL(err, ERR_NO_SCREEN, "none is left")
	               : 0;
}

static int post_screen_notice(void *context, struct error *err UNUSED)
{
	if (file_make_directory(state_root.machine) == 0)
		damage_notice_post(NOTICE_SCREENS, context);
	return 0;
}

static void on_notice_posted(void *context, const struct error *err UNUSED)
{
	free(context);
}

static void on_screens_checked(void *context UNUSED, const struct error *gone)
{
	struct terminal *t;
	size_t lost = 0;

	TERMINAL_FOREACH(t) {
		if (terminal_is_active(t))
			screen_save_again(t);
		else
			lost += gone && terminal_state(t) != LIFE_STARTING && !ended_needs_kaval(t);
	}
	if (lost)
		disk_run(post_screen_notice, on_notice_posted,
		         xasprintf("the saved screens in %s were deleted, so %zu %s not running "
		                   "will wake without the last screen",
		                   state_root.machine, lost,
		                   lost == 1 ? "terminal that is" : "terminals that are"));
}

static void save_env_again(void)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_record(t)->env.count)
			record_store_save(terminal_record(t), NULL, NULL);
}

static void repair_losses(void *context UNUSED)
{
	if (maybe_lost & LOST_RECORDS)
		record_store_flush(NULL, NULL);
	if (maybe_lost & LOST_ENV)
		save_env_again();
	if (maybe_lost & LOST_LOCK)
		disk_run(prepare_folder, NULL, NULL);
	if (maybe_lost & LOST_SCREENS)
		disk_run(check_screens, on_screens_checked, NULL);
	if ((maybe_lost & LOST_WATCHES) && !TAILQ_EMPTY(&queues))
		writeback_schedule(0);
	maybe_lost = 0;
}

static unsigned losses_of(const struct inotify_event *event)
{
	const char *name = event->len ? event->name : "";
	bool has_left = event->mask & (IN_DELETE | IN_MOVED_FROM);

	if (event->mask & (IN_DELETE_SELF | IN_MOVE_SELF | IN_Q_OVERFLOW))
		return LOST_ALL;
	if (streq(name, "padi.db") || (has_left && streq(name, "padi.db-wal")))
		return LOST_RECORDS;
	if (has_left && streq(name, "lock"))
		return LOST_LOCK;
	if (has_left && streq(name, "env"))
		return LOST_ENV;
	if (streq(name, "watch.db"))
		return LOST_WATCHES;
	return has_left && (streq(name, "screens") || streq(name, "log")) ? LOST_SCREENS : 0;
}

static void on_event(const struct inotify_event *event)
{
	unsigned more = losses_of(event);

	if (event->len && (event->mask & (IN_DELETE | IN_MOVED_FROM))) {
		damage_notice_forget(event->name);
		if (streq(event->name, "brain.db")) /* deleting it is the remedy for its damage */
			disk_warning_clear(WARNING_BRAIN);
	}
	maybe_lost |= more;
	if (maybe_lost && (event->mask & IN_DELETE))
		timer_start(&debounce, DEBOUNCE_MS);
	else if (more)
		timer_ensure(&debounce, DEBOUNCE_MS);
}

static void copy_records(struct records *out)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t) {
		struct record copy = record_dup(terminal_record(t));

		records_take(out, &copy);
	}
}

static void on_loaded(const struct hangup_intents *unfinished)
{
	hangup_resume(unfinished);
	if (record_store_unread())
		return;
	reconcile_loaded();
	purge_old_versions();
}

static void on_recreated(void)
{
	disk_run(prepare_folder, NULL, NULL);
	maybe_lost |= LOST_SCREENS | LOST_WATCHES;
	timer_ensure(&debounce, 0);
}

void storage_monitor_start(void)
{
	static const struct record_store_owner owner = { copy_records, on_loaded, on_recreated };

	hangup_intent_init();
	damage_notice_load_all();
	record_store_set_owner(&owner);
	timer_init(&debounce, repair_losses, NULL);
	inotify_reader_open(&inotify, on_event);
	prepare_folder(NULL, NULL);
}

const char *storage_monitor_warning(void)
{
	static struct buf lines;

	lines.len = 0;
	logging_update_warning();
	screen_save_update_warning();
	disk_warning_list(&lines);
	damage_notice_list(&lines);
	if (!lines.len)
		return NULL;
	lines.len--; /* the last newline */
	return buf_str(&lines);
}
