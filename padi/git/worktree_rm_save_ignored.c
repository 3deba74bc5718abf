#include "padi/git/worktree_rm_save_ignored.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "padi/git/git_run.h"
#include "proto/lib/file.h"

enum {
	ENTRY_MAX = MIB, /* of a file, or of a whole folder */
	TOTAL_MAX = 16 * MIB,
	FILE_MIN = 4 * KIB, /* a smaller file counts as this much */
	LISTED_MAX = 200,
	KEPT_S = 30 * 24 * 3600,
};

/* An ignored file or folder. */
struct ignored_entry {
	const char *name;
	struct strv files; /* its regular files that need saving, relative to the worktree */
	size_t size;
};

static bool is_same_in_main(const struct repo_layout *repo, const char *path, const char *name)
{
	AUTO(freep) char *other = xasprintf("%s/%s", repo->main_root, name);
	AUTO(buf_free) struct buf ours = { 0 }, theirs = { 0 };
	struct stat st;

	return lstat(other, &st) == 0 && S_ISREG(st.st_mode) &&
	       file_read(path, ENTRY_MAX, &ours) == 0 && file_read(other, ours.len, &theirs) == 0 &&
	       bytes_equal(buf_bytes(&ours), buf_bytes(&theirs));
}

/* Fill in the entry's files and size. This stops as soon as the entry is too large. */
static void collect_files(const struct repo_layout *repo, const char *worktree,
                          struct ignored_entry *e)
{
	AUTO(freep) char *path = xasprintf("%s/%s", worktree, e->name);
	FTS *walk =
	        fts_open((char *const *)WORDS(path), FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);

	for (FTSENT *file; walk && e->size <= ENTRY_MAX && (file = fts_read(walk));) {
		const char *name = path_below(file->fts_path, worktree);

		if (streq(file->fts_name, ".git")) {
			fts_set(walk, file, FTS_SKIP);
		} else if (file->fts_info == FTS_F) {
			e->size += MAX((size_t)file->fts_statp->st_size, FILE_MIN);
			if (e->size <= ENTRY_MAX && !is_same_in_main(repo, file->fts_path, name))
				strv_add(&e->files, name);
		}
	}
	if (walk)
		fts_close(walk);
}

static int by_size(const void *a, const void *b)
{
	const struct ignored_entry *x = a, *y = b;

	return x->size != y->size ? (x->size > y->size) - (x->size < y->size)
	                          : strcmp(x->name, y->name);
}

static int save_file(const char *worktree, const char *name, const char *folder)
{
	AUTO(freep) char *from = xasprintf("%s/%s", worktree, name);
	AUTO(freep) char *to = xasprintf("%s/%s", folder, name);
	AUTO(freep) char *parent = path_parent(to);
	AUTO(buf_free) struct buf content = { 0 };
	int rc = file_make_directory(parent);

	if (rc < 0 || link(from, to) == 0)
		return rc;
	rc = file_read(from, TOTAL_MAX, &content);
	return rc < 0 ? rc : file_replace(to, buf_bytes(&content));
}

/* *folder is created in the archive when the first entry is saved. */
static int save_entry(const char *archive, const char *worktree, const struct ignored_entry *e,
                      char **folder)
{
	int rc = 0;

	if (!*folder) {
		AUTO(freep)
		char *path = xasprintf("%s/%.100s-XXXXXX", archive, strrchr(worktree, '/') + 1);

		file_make_directory(archive);
		if (!mkdtemp(path))
			return -errno;
		*folder = xstrdup(path);
	}
	for (size_t i = 0; rc == 0 && i < e->files.count; i++)
		rc = save_file(worktree, e->files.items[i], *folder);
	return rc;
}

static void delete_old(const char *archive)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(freep) char *real = realpath(archive, NULL);
	struct stat st;

	/* A symbolic link could lead to files that kolu did not save. */
	if (streq_ptr(real, archive))
		file_list(archive, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", archive, names.items[i]);

		if (lstat(path, &st) == 0 && st.st_mtime < time(NULL) - KEPT_S)
			file_remove_tree(path);
	}
}

static void pack_names(struct pack *out, const char *key, const struct strv *names)
{
	pack_list(out, key);
	for (size_t i = 0; i < MIN(names->count, LISTED_MAX); i++)
		pack_str(out, NULL, names->items[i]);
	pack_end(out);
}

int worktree_rm_save_ignored(const struct repo_layout *repo, const char *worktree,
                             const struct strv *ignored, struct pack *out, struct error *err)
{
	AUTO(freep) char *archive = xasprintf("%s/kolu/ignored", repo->common_dir);
	AUTO(freep) char *folder = NULL;
	AUTO(strv_free) struct strv saved = { 0 }, deleted = { 0 };
	size_t total = 0;
	int rc = 0;

	delete_old(archive);
	if (!ignored->count)
		return 0;
	struct ignored_entry *entries = xcalloc(ignored->count, sizeof *entries);
	for (size_t i = 0; i < ignored->count; i++) {
		entries[i].name = ignored->items[i];
		collect_files(repo, worktree, &entries[i]);
	}
	qsort(entries, ignored->count, sizeof *entries, by_size);
	for (struct ignored_entry *e = entries; e < entries + ignored->count; e++) {
		bool saves =
		        e->files.count && e->size <= ENTRY_MAX && (total += e->size) <= TOTAL_MAX;

		errno = saves ? -save_entry(archive, worktree, e, &folder) : 0;
		if (errno) {
			rc = FAIL_SYSTEM(err,
			                 "only --force removes it, as the ignored %.200s cannot be "
			                 "saved in %.500s",
			                 e->name, archive);
			saves = false;
		}
		strv_add(saves ? &saved : &deleted, e->name);
		strv_free(&e->files);
	}
	free(entries);

	pack_map(out, "ignored");
	pack_names(out, "deleted", &deleted);
	pack_names(out, "saved", &saved);
	pack_str(out, "savedIn", saved.count ? folder : NULL);
	if (MAX(saved.count, deleted.count) > LISTED_MAX)
		pack_bool(out, "truncated", true);
	pack_end(out);
	return rc;
}
