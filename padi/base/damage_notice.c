#include "padi/base/damage_notice.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/base/text.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

enum { SHOWN_MS = 24 * 60 * 60 * 1000, TEXT_MAX = 16 * KIB };

static const char *const FILES[NOTICE_KINDS] = {
	[NOTICE_RECORDS] = "notice-records.txt", [NOTICE_REWRITTEN] = "notice-rewritten.txt",
	[NOTICE_SCREENS] = "notice-screens.txt", [NOTICE_WATCHES] = "notice-watches.txt",
	[NOTICE_BRAIN] = "notice-brain.txt",     [NOTICE_TURNS] = "notice-turns.txt",
};

static struct {
	char *text; /* NULL if there is none */
	int64_t at;
} notices[NOTICE_KINDS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Returns whether the text changed. */
static bool remember(enum notice_kind kind, const char *text, int64_t at)
{
	pthread_mutex_lock(&lock);
	bool changed = text_set(&notices[kind].text, text);
	notices[kind].at = at;
	pthread_mutex_unlock(&lock);
	return changed;
}

char *damage_notice_path(enum notice_kind kind)
{
	return xasprintf("%s/%s", state_root.machine, FILES[kind]);
}

int damage_notice_post(enum notice_kind kind, const char *text)
{
	AUTO(freep) char *path = damage_notice_path(kind), *line = xasprintf("%s\n", text);

	if (remember(kind, text, clock_epoch_ms()))
		log_line("%s", text);
	int rc = file_replace(path, bytes_of(line));
	/* file_replace leaves an equal file untouched, and its time is the age of the notice. */
	return rc == 0 && utimensat(AT_FDCWD, path, NULL, 0) < 0 ? -errno : rc;
}

int damage_notice_remove(enum notice_kind kind)
{
	AUTO(freep) char *path = damage_notice_path(kind);

	remember(kind, NULL, 0);
	return unlink(path) < 0 && errno != ENOENT ? -errno : 0;
}

void damage_notice_load_all(void)
{
	for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++) {
		AUTO(freep) char *path = damage_notice_path(kind);
		AUTO(buf_free) struct buf text = { 0 };
		struct stat st;

		if (stat(path, &st) < 0 || file_read(path, TEXT_MAX, &text) < 0 || !text.len)
			continue;
		text.len -= text.ptr[text.len - 1] == '\n';
		remember(kind, buf_str(&text), st.st_mtime * INT64_C(1000));
	}
}

void damage_notice_forget(const char *file_name)
{
	for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++)
		if (streq(file_name, FILES[kind]))
			remember(kind, NULL, 0);
}

void damage_notice_list(struct buf *out)
{
	pthread_mutex_lock(&lock);
	for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++)
		if (notices[kind].text && clock_epoch_ms() - notices[kind].at < SHOWN_MS)
			buf_printf(out, "%s. To dismiss this, remove %s/%s\n", notices[kind].text,
			           state_root.machine, FILES[kind]);
	pthread_mutex_unlock(&lock);
}
