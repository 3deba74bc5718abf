/* patch_files.h: turn a list of files that may have changed into a tree_diff of bounded size. This
 * decides which of them go into the patch and loads their content. It blocks. */
#pragma once
#include "padi/git/safe_view.h"
#include "padi/git/tree_snapshot.h"
#include "padi/git/worktree_file.h"

/* One side of a change. Zero-initialised is absent. */
struct file_version {
	enum file_mode mode;
	char id[65];
	bool is_local; /* the caller has the content, and has set size; else id names a blob */
	bool is_crlf;  /* the blob needs a CR before each LF */
	int64_t size;
	struct buf content;
};

/* Zero-initialised is empty. */
struct patch_files {
	struct patch_file {
		char *path;
		struct file_version old, new;
		/* An omitted file is unchanged, or does not count. */
		enum { PATCH_INCLUDED, PATCH_SKIPPED, PATCH_OMITTED } state;
	} * items;
	size_t count;
};

void patch_files_free(struct patch_files *files);
/* Both versions start as absent. The result is valid until the next call. */
struct patch_file *patch_files_add(struct patch_files *files, const char *path);
/* Fails with ERR_TOO_LARGE if no patch is made of that many files. */
int patch_files_check_count(size_t count, struct error *err);

/* Set the size of each version that is not local; -1 if its blob is missing. */
int patch_files_measure(struct safe_view *view, struct patch_files *files, struct error *err);

/* Load a local version's content, or return false. The file's blobs have been loaded. */
typedef bool patch_load_fn(void *context, const struct patch_file *file,
                           struct file_version *version);
/* Fill the empty *out from measured files. Those that turn out to be unchanged are left out. Those
 * with a version that is opaque, missing or too large are named in out->skipped. */
int patch_files_diff(struct safe_view *view, struct patch_files *files, patch_load_fn *load,
                     void *context, struct tree_diff *out, struct error *err);
