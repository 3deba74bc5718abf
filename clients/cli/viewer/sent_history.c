#include "clients/cli/viewer/sent_history.h"

#include <inttypes.h>
#include <unistd.h>

#include "proto/lib/file.h"
#include "proto/lib/process.h"

#define FIRST_LINE "kolu-window 1\n"
enum { SAVED_MAX = 4096, FILE_MAX = SAVED_MAX * 64 };

static char *folder_path(void)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	return runtime && *runtime == '/' ? xasprintf("%s/kolu-windows", runtime)
	                                  : xasprintf("/tmp/kolu-windows-%u", geteuid());
}

/* NULL if we lead the session ourselves, so that the window ends with us. */
static char *file_path(const char *folder)
{
	pid_t leader = getsid(0);
	struct process_stat stat;

	if (leader <= 0 || leader == getpid() || process_stat(leader, &stat) < 0 ||
	    !file_make_private_folder(folder))
		return NULL;
	return xasprintf("%s/%d-%" PRIu64, folder, leader, stat.start_ticks);
}

static size_t position_of(const struct sent_history *h, const char *id)
{
	size_t at = 0;

	while (at < h->count && !streq(h->terminals[at].id, id))
		at++;
	return at;
}

int64_t sent_history_get(const struct sent_history *h, const char *id)
{
	size_t at = position_of(h, id);

	return at < h->count ? h->terminals[at].lines : 0;
}

static void append(struct sent_history *h, const char *id, int64_t lines)
{
	h->terminals = xgrow(h->terminals, h->count, sizeof *h->terminals);
	id_copy(h->terminals[h->count].id, id);
	h->terminals[h->count++].lines = lines;
}

void sent_history_set(struct sent_history *h, const char *id, int64_t lines)
{
	size_t at = position_of(h, id);

	if (lines == sent_history_get(h, id))
		return;
	h->is_changed = true;
	if (at < h->count)
		h->terminals[at].lines = lines;
	else
		append(h, id, lines);
}

void sent_history_load(struct sent_history *out)
{
	AUTO(freep) char *folder = folder_path(), *path = file_path(folder);
	AUTO(buf_free) struct buf text = { 0 };

	if (!path || file_read(path, FILE_MAX, &text) < 0 ||
	    !starts_with(buf_str(&text), FIRST_LINE))
		return;
	for (char *rest = buf_str(&text), *line; (line = strsep(&rest, "\n"));) {
		const char *id = strsep(&line, " ");
		int64_t lines = line ? strtoll(line, NULL, 10) : 0;

		if (id_valid(bytes_of(id)) && lines > 0)
			append(out, id, lines);
	}
}

static void remove_closed_windows(const char *folder)
{
	AUTO(strv_free) struct strv names = { 0 };

	file_list(folder, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", folder, names.items[i]);
		char *rest;
		struct process leader = { .pid = (int32_t)strtol(names.items[i], &rest, 10) };

		leader.start_ticks = *rest == '-' ? strtoull(rest + 1, NULL, 10) : 0;
		if (leader.pid > 0 && process_gone(leader))
			unlink(path);
	}
}

void sent_history_save(struct sent_history *h)
{
	AUTO(freep) char *folder = folder_path(), *path = h->is_changed ? file_path(folder) : NULL;
	AUTO(buf_free) struct buf text = { 0 };

	if (!path)
		return;
	buf_puts(&text, FIRST_LINE);
	for (size_t i = h->count - MIN(h->count, SAVED_MAX); i < h->count; i++)
		buf_printf(&text, "%s %" PRId64 "\n", h->terminals[i].id, h->terminals[i].lines);
	file_replace_unsynced(path, buf_bytes(&text));
	remove_closed_windows(folder);
	h->is_changed = false;
}

void sent_history_free(struct sent_history *h)
{
	free(h->terminals);
}
