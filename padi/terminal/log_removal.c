#include "padi/terminal/log_removal.h"

#include <unistd.h>

#include "padi/base/disk.h"
#include "padi/db/turn_files.h"
#include "padi/log/writer.h"
#include "padi/terminal/terminal.h"

static int remove_logs(void *context, struct error *err)
{
	const struct strv *ids = context;
	int outcome = 0;

	for (size_t i = 0; i < ids->count; i++) {
		AUTO(freep) char *folder = segment_folder(ids->items[i]);
		struct log *log = log_get(ids->items[i]);
		int rc = log_remove(log);

		log_drop(log);
		if (rc < 0)
			outcome = FAIL(err, ERR_SYSTEM, "cannot remove %s: %s", folder,
			               strerror(-rc));
	}
	return outcome;
}

void log_removal_run(const struct strv *ids, job_done *done)
{
	log_writer_run(remove_logs, done, (void *)ids);
}

static int list_logs_without_screens(void *context, struct error *err UNUSED)
{
	AUTO(strv_free) struct strv ids = { 0 };

	logs_list_ids(&ids);
	turn_files_list_ids(&ids);
	for (size_t i = 0; i < ids.count; i++) {
		AUTO(freep) char *screen = screen_file_path(ids.items[i]);

		if (access(screen, F_OK) < 0 && errno == ENOENT)
			strv_add_once(context, ids.items[i]);
	}
	return 0;
}

static int remove_turns(void *context, struct error *err)
{
	const struct strv *ids = context;

	for (size_t i = 0; i < ids->count; i++)
		turn_files_remove(ids->items[i], err);
	return 0;
}

static void on_orphans_listed(void *context, const struct error *err UNUSED)
{
	static struct strv orphans;
	AUTO(strv_free) struct strv ids = *(struct strv *)context;

	*(struct strv *)context = (struct strv){ 0 };
	for (size_t i = 0; i < ids.count; i++)
		if (!terminal_find(ids.items[i]))
			strv_add(&orphans, ids.items[i]);
	log_removal_run(&orphans, NULL);
	disk_run(remove_turns, NULL, &orphans);
}

void log_removal_sweep(void)
{
	static struct strv ids;
	static bool has_run;

	if (!has_run)
		log_writer_run(list_logs_without_screens, on_orphans_listed, &ids);
	has_run = true;
}
