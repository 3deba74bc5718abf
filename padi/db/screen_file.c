#include "padi/db/screen_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "padi/base/state_root.h"
#include "proto/lib/file.h"
#include "proto/screen/row.h"

enum {
	SCREEN_FILE_VERSION = 2,
	OUTPUT_KEPT = 256 * KIB,
	CONTENT_MAX = SCREEN_IMAGE_MAX + STORE_LIVE_BLOCKS * STORE_BLOCK_SIZE + OUTPUT_KEPT,
	PARTS = 3,
};

static const char MAGIC[8] = { 'k', 'o', 'l', 'u', '-', 'e', 'n', 'd' };

/* Followed by one zstd frame: the image, the history rows and the output, end to end. */
struct file_head {
	char magic[8];
	uint32_t version, lengths[PARTS];
	uint64_t offset;
	uint64_t first_line;
};
static_assert(sizeof(struct file_head) == 40, "the layout is stored");

void screen_file_free(struct screen_file *saved)
{
	store_copy_free(&saved->screen);
	buf_free(&saved->output);
}

int screen_file_from_store(const struct store *store, uint64_t line, uint64_t offset,
                           struct screen_file *out)
{
	struct line_query query = { .from = line,
		                    .to = UINT64_MAX,
		                    .count = line == UINT64_MAX ? 0 : STORE_HISTORY_LINES };
	int rc = store_read_lines(store, query, &out->screen);
	uint64_t end = out->screen.offset, from = MAX(offset, end - MIN(end, OUTPUT_KEPT));

	from = MAX(from, store->ring.tail);
	if (rc == 0 && from < end)
		store_read_output_at(store, from, end - from, &out->output);
	return rc;
}

char *screen_file_path(const char *id)
{
	return xasprintf("%s/screens/%s", state_root.machine, id);
}

static int write_draft(const char *path, const struct screen_file *saved, struct file_draft *draft)
{
	const struct buf *parts[PARTS] = { &saved->screen.image, &saved->screen.history,
		                           &saved->output };
	struct file_head head = { .version = SCREEN_FILE_VERSION,
		                  .offset = saved->screen.offset,
		                  .first_line = saved->screen.first_line };
	AUTO(buf_free) struct buf content = { 0 }, file = { 0 };

	memcpy(head.magic, MAGIC, sizeof MAGIC);
	for (size_t i = 0; i < PARTS; i++) {
		head.lengths[i] = (uint32_t)parts[i]->len;
		buf_add(&content, parts[i]->ptr, parts[i]->len);
	}
	buf_add(&file, &head, sizeof head);
	size_t bound = ZSTD_compressBound(content.len);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	if (!zstd)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1); /* zstd checks it on reading */
	size_t len =
	        ZSTD_compress2(zstd, buf_reserve(&file, bound), bound, content.ptr, content.len);
	ZSTD_freeCCtx(zstd);
	if (ZSTD_isError(len))
		return -ENOMEM;
	file.len += len;

	int rc = file_draft_write(path, buf_bytes(&file), draft);
	/* Start the write-back now. The later fsync reports any failure. */
	if (draft->name)
		sync_file_range(draft->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	return rc;
}

void screen_file_write_all(struct screen_file_write *writes, size_t count)
{
	AUTO(freep) char *folder = screen_file_path("");
	AUTO(freep) struct file_draft *drafts = xcalloc(count, sizeof *drafts);
	int rc = file_make_directory(folder);

	for (size_t i = 0; i < count; i++)
		writes[i].rc =
		        rc < 0 ? rc : write_draft(writes[i].path, &writes[i].saved, &drafts[i]);
	for (size_t i = 0; i < count; i++)
		if (writes[i].rc == 0)
			writes[i].rc = file_draft_sync(&drafts[i]);
	for (size_t i = 0; i < count; i++)
		if (writes[i].rc == 0)
			writes[i].rc = file_draft_rename(&drafts[i], writes[i].path);
	rc = file_sync(folder);
	for (size_t i = 0; i < count; i++)
		if (writes[i].rc == 0)
			writes[i].rc = rc;
}

static int fail_damaged(const char *path, uint32_t version, struct error *err)
{
	return FAIL(err, ERR_DAMAGED, "%s is damaged, or from %s", path,
	            version == 1 ? "a kolu older than any release" : "a newer kolu");
}

int screen_file_read(const char *path, struct screen_file *out, struct error *err)
{
	struct buf *parts[PARTS] = { &out->screen.image, &out->screen.history, &out->output };
	AUTO(buf_free) struct buf file = { 0 }, content = { 0 };
	struct file_head head = { 0 };

	int rc = file_read(path, 2 * (size_t)CONTENT_MAX, &file);
	if (rc == -ENOENT)
		return FAIL(err, ERR_NO_SCREEN, "no screen was saved for this terminal");
	if (rc < 0)
		return FAIL(err,
		            rc == -EMFILE || rc == -ENFILE || rc == -ENOMEM ? ERR_SYSTEM
		                                                            : ERR_UNREADABLE,
		            "cannot read %s: %s", path, strerror(-rc));
	if (file.len >= sizeof head)
		memcpy(&head, file.ptr, sizeof head);

	uint64_t total = (uint64_t)head.lengths[0] + head.lengths[1] + head.lengths[2];
	if (memcmp(head.magic, MAGIC, sizeof MAGIC) != 0 || head.version != SCREEN_FILE_VERSION ||
	    total > CONTENT_MAX || head.lengths[2] > head.offset ||
	    MAX(head.offset, head.first_line) > INT64_MAX / 4 ||
	    ZSTD_decompress(buf_reserve(&content, total), total, file.ptr + sizeof head,
	                    file.len - sizeof head) != total)
		return fail_damaged(path, head.version, err);

	for (size_t i = 0, at = 0; i < PARTS; at += head.lengths[i++])
		buf_add(parts[i], content.ptr + at, head.lengths[i]);
	out->screen.offset = head.offset;
	out->screen.first_line = head.first_line;
	rows_first_lines(buf_bytes(&out->screen.history), UINT64_MAX, &out->screen.end_line);
	out->screen.end_line += head.first_line;
	return 0;
}

int screen_file_remove(const char *id)
{
	AUTO(freep) char *folder = screen_file_path("");

	return file_remove_prefixed(folder, id);
}

int screen_file_read_or_keep_aside(const char *path, struct screen_file *out, char **notice,
                                   struct error *err)
{
	AUTO(freep) char *aside = xasprintf("%s" SCREEN_FILE_ASIDE, path);
	struct screen_head head;
	struct error cause;

	int rc = screen_file_read(path, out, &cause);
	if (rc < 0 && cause.kind == ERR_UNREADABLE) /* an I/O error may be transient */
		rc = screen_file_read(path, out, &cause);
	if (rc == 0 && screen_head_read(buf_bytes(&out->screen.image), &head) == 0)
		return 1;
	if (rc == 0)
		fail_damaged(path, SCREEN_FILE_VERSION, &cause);
	screen_file_free(out);
	if (cause.kind == ERR_SYSTEM) {
		*err = cause;
		return -1;
	}
	if (cause.kind == ERR_NO_SCREEN) {
		if (access(aside, F_OK) == 0) /* moved by an earlier wake, which failed */
			*notice = xasprintf("its saved screen could not be read, and is kept as %s",
			                    aside);
		return 0;
	}
	for (int n = 2; access(aside, F_OK) == 0; n++) {
		free(aside);
		aside = xasprintf("%s" SCREEN_FILE_ASIDE "-%d", path, n);
	}
	if (errno != ENOENT || rename(path, aside) < 0)
		return FAIL_SYSTEM(err, "%s; nor can it be moved aside", cause.message);
	*notice = xasprintf("its last screen is missing: %s; the file is kept as %s", cause.message,
	                    aside);
	return 0;
}
